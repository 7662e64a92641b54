#include "ratsim/workload/alltoall.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges_at_gpu_zero(const Workload& workload) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (StepId step = 0; step < workload.size(); ++step) {
    if (const Transfer& transfer = *workload.transfer(step); transfer.destination == 0) {
      ranges.emplace_back(transfer.npa.value(), transfer.bytes.count());
    }
  }
  return ranges;
}

TEST_CASE("An uneven All-to-All loses no byte") {
  using Ranges = decltype(ranges_at_gpu_zero(Workload(2)));
  CHECK(ranges_at_gpu_zero(alltoall({.gpus = 3, .size = 1000_B})) ==
        Ranges{{0, 334}, {334, 333}, {667, 333}});
  CHECK(ranges_at_gpu_zero(alltoall({.gpus = 8, .size = 3_B})) == Ranges{{0, 1}, {1, 1}, {2, 1}});
  CHECK(ranges_at_gpu_zero(alltoall({.gpus = 2, .size = 10_B, .chunk_alignment = 4_KiB})) ==
        Ranges{{0, 5}, {4096, 5}});
  CHECK(support::simulate(alltoall({.gpus = 3, .size = 1000_B})).stats.bytes == 2000_B);
  CHECK(support::simulate(alltoall({.gpus = 8, .size = 3_B})).stats.bytes == 21_B);
}

TEST_CASE("An All-to-All of no bytes does nothing") {
  const RunResult result = support::simulate(alltoall({.size = 0_B}));
  CHECK(result.time == 0_ps);
  CHECK(result.slowdown() == 1.0);
  CHECK(result.translation_share() == 0.0);
}

TEST_CASE("Work on the receiver waits for delivery, and other work for completion") {
  Workload workload(3);
  const StepId first = workload.add({.source = 0, .destination = 1, .bytes = 1_B});
  CHECK(workload.dependencies(workload.add({.source = 1, .destination = 2}, {first}))[0].until ==
        Milestone::delivered);
  CHECK(workload.dependencies(workload.add_delay({.gpu = 0}, {first}))[0].until == Milestone::complete);
  CHECK(workload.dependencies(workload.add_delay({.gpu = 1}, {{first, Milestone::complete}}))[0].until ==
        Milestone::complete);
}

TEST_CASE("A workload refuses what cannot run, and stays as it was") {
  Workload workload(2);
  CHECK_REFUSED("waits for step 0, which is not an earlier one", workload.add({}, {0}));
  CHECK_REFUSED("GPU 2 does not exist", workload.add({.destination = 2}));
  CHECK_REFUSED("beyond the 57 bits", workload.add({.npa = 0x1_npa, .bytes = Bytes(~std::uint64_t{0})}));
  CHECK_REFUSED("outside what can be simulated", workload.add_delay({.duration = Picoseconds(-1)}));
  CHECK(workload.size() == 0);
}

}  // namespace
