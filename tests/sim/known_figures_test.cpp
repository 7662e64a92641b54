// Figures that two separately written programs got from the same rules; see docs/validation.md.
#include "ratsim/workload/alltoall.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {
namespace {

using namespace ratsim;

/// Those programs had a receive buffer without end.
RunResult simulate(const Workload& workload, std::vector<std::string> changes = {}) {
  changes.insert(changes.begin(), "fabric.credits=unlimited");
  return support::simulate(workload, support::settings(changes));
}

void check_run(const RunResult& result, std::uint64_t requests, double time_ns, double hits, double merges,
               std::uint64_t walks) {
  const MmuStats& stats = result.stats.mmu;
  CHECK(stats.requests() == requests);
  CHECK(to_nanoseconds(result.time) == Approx(time_ns).margin(0.05));
  CHECK(stats.outcomes.share(Outcome::l1_hit) == Approx(hits).margin(0.0005));
  CHECK(stats.outcomes.share(Outcome::l1_merge) == Approx(merges).margin(0.0005));
  CHECK(stats.walks == walks);
}

TEST_CASE("The paper's case") { check_run(simulate(alltoall({16, 1_MiB})), 49'152, 4214.5, 0, 0.995, 16); }

TEST_CASE("Times and counts of larger runs", "[long]") {
  check_run(simulate(alltoall({16, 16_MiB})), 786'432, 11587.3, 0.832, 0.166, 96);
  check_run(simulate(alltoall({16, 256_MiB})), 12'582'912, 129552.1, 0.958, 0.040, 1536);
}

TEST_CASE("When the L1s thrash, a small L2 costs walks, and only with credits any time", "[long]") {
  const Workload workload = alltoall({64, 128_MiB});
  const RunResult preset = simulate(workload);
  check_run(preset, 31'457'280, 82366.2, 0.510, 0.330, 3840);
  const RunResult small_l2 = simulate(workload, {"l2.entries=16"});
  CHECK(static_cast<double>(small_l2.stats.mmu.walks) / 3840 == Approx(97).epsilon(0.03));
  CHECK(to_nanoseconds(small_l2.time) == Approx(82366.2).epsilon(0.01));
  CHECK(to_nanoseconds(simulate(workload, {"fabric.credits=256"}).time) == Approx(96'500).epsilon(0.03));
}

}  // namespace
}  // namespace
