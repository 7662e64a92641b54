#include <cstdint>
#include <vector>

#include "ratsim/sim/run.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "support/catch.hpp"

namespace {

using namespace ratsim;

TEST_CASE("A warm-up is left out of every figure, and of what the observers see") {
  Workload workload = alltoall({.gpus = 8, .size = 32_KiB});
  workload.add_section("all", 0);
  const Comparison third = run(workload, {}, {.iterations = 3}).iterations.back();

  std::vector<std::uint64_t> ids;
  std::size_t events = 0;
  const RunResult warm = run(
      workload, {}, {.on_step = [&](const StepEvent& /*event*/) { ++events; }, .per_gpu = true, .warmup = 2},
      [&](const Completion& done, GpuId /*destination*/) { ids.push_back(done.request.id); });
  CHECK((warm.time == third.time && warm.ideal_time == third.ideal_time));
  CHECK(warm.stats.round_trips == third.stats.round_trips);
  CHECK(warm.communication == warm);
  CHECK(warm.sections.at(0).time == warm.time);
  // Each GPU gets 16 requests from each of four sources in the other node.
  CHECK(warm.stats.mmu.outcomes[Outcome::l1_hit] == 512);
  CHECK(warm.per_gpu.at(5).mmu.requests() == 64);
  CHECK(warm.per_gpu.at(5).stations.at(0).requests() == 4);
  CHECK(warm.stats.mmu.occupancy == Occupancies{});
  CHECK((ids.size() == 512 && ids.front() == 0));
  CHECK(events == 128);
}

}  // namespace
