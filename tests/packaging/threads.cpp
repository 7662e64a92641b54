// For ThreadSanitizer: MMUs of different settings on threads of their own, and one pod and one replay on
// several.
#include <future>

#include "ratsim/sim/pod.hpp"
#include "ratsim/sim/replayer.hpp"
#include "ratsim/workload/alltoall.hpp"

namespace {

using namespace ratsim;

MmuStats scan(const Config& config) {
  LinkMMU<> mmu(config);
  for (std::uint64_t id = 0; id < 5000; ++id) {
    static_cast<void>(mmu.submit(
        {.id = id, .npa = Npa(id * id * 4096), .arrival = Cycles(id), .station = id % 2 == 0 ? 0U : 1U}));
  }
  mmu.drain();
  return mmu.stats();
}

PodStats exchange(const Config& config, std::uint32_t threads) {
  Pod<> pod(config, {.gpus = 16, .threads = threads});
  pod.launch(alltoall({.gpus = 16, .size = 4_MiB}));
  pod.drain();
  return pod.stats();
}

MmuStats replayed(std::uint32_t threads) {
  Replayer replayer(stock_mmu(), {}, {}, threads);
  for (std::uint32_t id = 0; id < 80'000; ++id) {
    replayer.add(Arrival{.request = {.npa = Npa(id * 256), .arrival = Cycles(id)}, .destination = id % 3});
  }
  return replayer.finish().stats;
}

}  // namespace

int main() {
  Config other;
  other.mmu.page_size = 4_KiB;
  other.l1.policy = "random";
  other.prefetch.policy = "stride";
  other.fabric.credits = 64;
  other.spine.leaf_gpus = 8;
  auto first = std::async(std::launch::async, scan, Config());
  auto second = std::async(std::launch::async, scan, other);
  const bool apart = first.get() == scan(Config()) && second.get() == scan(other);
  const bool together = exchange({}, 3) == exchange({}, 1) && exchange(other, 3) == exchange(other, 1);
  return apart && together && replayed(3) == replayed(1) ? 0 : 1;
}
