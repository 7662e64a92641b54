// Your own traffic: a message that is forwarded once it has been delivered.
#include <ratsim/sim/run.hpp>

int main() {
  using namespace ratsim;
  Workload relay(12);
  const StepId first = relay.add({.source = 0, .destination = 4, .bytes = 256_B});
  relay.add({.source = 4, .destination = 8, .bytes = 256_B}, {first});
  fmt::print("complete at {} ns\n", to_nanoseconds(run(relay).time));
}
