// A long workload that is made as the run needs it: a message goes to and fro a thousand times.
#include <ratsim/experiment.hpp>

#include <memory>

int main() {
  using namespace ratsim;
  const Workload rally(8, [from = GpuId{0}, after = std::vector<Dependency>()](Workload& part) mutable {
    after = {part.add({.source = from, .destination = 4 - from, .bytes = 256_B}, after)};
    from = 4 - from;
    return part.size() < 1000;
  });
  fmt::print("{} steps, complete at {} ns\n", rally.size(), to_nanoseconds(run(rally).time));

  const Workload four_rallies(8, [one = std::make_shared<Workload>(rally)](Workload& part) {
    part.add_workload(one);
    return part.size() < 4000;
  });
  fmt::print("four at once, complete at {} ns\n", to_nanoseconds(run(four_rallies).time));
}
