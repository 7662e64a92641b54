// The parts of examples/parts, in every place that takes a policy.
#include <string>
#include <vector>

#include "../../examples/parts/cuckoo_walker.hpp"
#include "../../examples/parts/fair_share.hpp"
#include "../../examples/parts/memory_tlb.hpp"
#include "../../examples/parts/throttled_prefetcher.hpp"
#include "../../examples/parts/victim_tlb.hpp"
#include "../../examples/parts/walk_limiter.hpp"
#include "ratsim/core/settings.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/mmu/contract.hpp"
#include "ratsim/sim/replay.hpp"
#include "ratsim/sim/run.hpp"
#include "ratsim/study/sweep.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

template <class Policy>
Config settings_for(const std::vector<std::string>& assignments) {
  Config config = config_for<Policy>();
  for (const std::string& assignment : assignments) {
    set(config, assignment);
  }
  return config;
}

/// One request at a time, each as its page and source.
std::vector<Request> one_by_one(const std::vector<std::pair<std::uint64_t, GpuId>>& touches) {
  std::vector<Request> requests;
  requests.reserve(touches.size());
  for (std::uint64_t id = 0; const auto& [page, source] : touches) {
    requests.push_back(
        {.id = id, .npa = 0x0_npa + page * 2_MiB, .arrival = id * 2000_cycles, .source = source});
    ++id;
  }
  return requests;
}

/// Checks that a `LinkMMU` and `replay` agree, and returns the latencies.
template <class Policy>
std::vector<std::int64_t> latencies(const Config& config, const std::vector<Request>& requests,
                                    MmuStats& stats) {
  LinkMMU<Policy> mmu(config);
  for (const Request& request : requests) {
    REQUIRE(mmu.submit(request));
  }
  std::vector<std::int64_t> all;
  for (const Completion& done : mmu.drain()) {
    all.push_back(done.latency().count());
  }
  stats = mmu.stats();
  CHECK(replay<Policy>(requests, config).stats == stats);
  return all;
}

using Latencies = std::vector<std::int64_t>;

/// Threads and short cuts change nothing, and a sweep gives what `run` gives. Returns its two results.
template <class Policy>
std::vector<PointResult> in_a_pod(const std::vector<std::string>& assignments, const std::string& axis) {
  CHECK(check_contract<Policy>() == std::vector<std::string>());
  Config config = support::settings(assignments);
  config.pod = {.gpus_per_node = 1, .stations = 1};
  const Sweep plan{.base = {.workload = {"alltoall", 4, 2_MiB}, .config = config}, .axes = {vary(axis)}};
  const std::vector<PointResult> points = sweep<Policy>(plan).points;
  const Workload workload = alltoall({.gpus = 4, .size = 2_MiB});
  const RunResult result = run<Policy>(workload, points.at(1).experiment.config, {.threads = 2});
  CHECK(result == run<Policy>(workload, result.config, {.short_cuts = false}));
  CHECK(points[1]["time_ns"] == to_nanoseconds(result.time));
  CHECK(points[1].result["counters"] == to_json(result)["counters"]);
  return points;
}

// With the paper's times, a cold walk takes 1,280 cycles, one under a warm walk cache 470, an L2 hit 150 and
// an L1 hit 50.

TEST_CASE("A victim TLB keeps what the L1 evicts") {
  using Policy = parts::WithVictimTlb;
  MmuStats stats;
  CHECK(latencies<Policy>(settings_for<Policy>({"l1.entries=1", "victim.entries=1"}),
                          one_by_one({{0, 0}, {1, 0}, {0, 0}, {2, 0}, {0, 0}}),
                          stats) == Latencies{1280, 470, 50, 470, 150});
  CHECK(stats.counters["victim.hits"] == 1);
  const auto points = in_a_pod<Policy>({"l1.entries=1", "mmu.page_size=256KiB"}, "victim.entries=1,8");
  CHECK(points[1]["counters.victim.hits"] > points[0]["counters.victim.hits"]);
  CHECK_REFUSED("victim.entries: must be from 1",
                LinkMMU<Policy>(settings_for<Policy>({"victim.entries=0"})));
  CHECK_REFUSED("the nearest is victim.entries", settings_for<Policy>({"victim.entrys=1"}));
  CHECK_REFUSED("isolation.private_entries: would do nothing in the l1",
                LinkMMU<Policy>(support::settings({"isolation.private_entries=true"})));
}

TEST_CASE("A replacement policy that sees the source spares the modest one") {
  using Policy = parts::WithFairShare;
  const Config config = support::settings({"l1.entries=3"});
  const std::vector<Request> requests = one_by_one({{0, 1}, {1, 2}, {2, 2}, {3, 2}, {0, 1}});
  MmuStats stats;
  CHECK(latencies<Policy>(config, requests, stats).back() == 50);
  CHECK(latencies<DefaultPolicy>(config, requests, stats).back() == 150);
  CHECK(check_contract<parts::FairShare>().empty());
  CHECK(get(in_a_pod<Policy>({"mmu.page_size=256KiB"}, "l1.entries=2,4")[1].experiment.config, "l1.policy") ==
        "fair_share");
}

TEST_CASE("A walker of one's own replaces the walks") {
  using Policy = parts::WithCuckooWalker;
  MmuStats stats;
  // The third read starts 4 cycles after the first.
  CHECK(latencies<Policy>({}, one_by_one({{0, 0}, {0, 0}}), stats) == Latencies{50 + 100 + 4 + 270, 50});
  CHECK(stats.table_reads == 3);
  const auto points = in_a_pod<Policy>({}, "cuckoo.ways=1,4");
  CHECK(points[1]["table_reads"] == 4 * points[0]["table_reads"]);
  CHECK_REFUSED("walker.table", LinkMMU<Policy>(support::settings({"walker.table=flat"})));
}

TEST_CASE("An extra level stands between the L2 and the walks") {
  using Policy = parts::WithMemoryTlb;
  MmuStats stats;
  CHECK(latencies<Policy>(support::settings({"l1.entries=1", "l2.entries=1", "l2.ways=1"}),
                          one_by_one({{0, 0}, {1, 0}, {0, 0}}),
                          stats) == Latencies{1280 + 200, 470 + 200, 150 + 200});
  CHECK(stats.outcomes[Outcome::l3_hit] == 1);
  CHECK(stats.counters["memory_tlb.hits"] == 1);
  const auto points = in_a_pod<Policy>({}, "memory_tlb.latency=100ns,400ns");
  CHECK(points[1]["time_ns"] > points[0]["time_ns"]);
}

TEST_CASE("A prefetcher hears how its prefetches end, at either level") {
  using Policy = parts::WithThrottledPrefetcher;
  const auto level = GENERATE(as<std::string>(), "l1", "l2");
  // Page 10 evicts the prefetched page 1, so page 20 comes within the 5,000 cycles of rest.
  const Config config =
      settings_for<Policy>({"prefetch.level=" + level, "l1.entries=1", "l2.entries=1", "l2.ways=1"});
  MmuStats stats;
  latencies<Policy>(config, one_by_one({{0, 0}, {10, 0}, {20, 0}}), stats);
  CHECK(stats.prefetches.issued == 2);
  CHECK(stats.counters["throttle.skipped"] == 1);
  const auto points =
      in_a_pod<Policy>({"prefetch.level=" + level, "mmu.page_size=16KiB", "l1.entries=2", "l2.entries=2"},
                       "throttle.rest=0ns,1ms");
  CHECK(points[0]["counters.throttle.skipped"] == 0);
  CHECK(points[1]["counters.throttle.skipped"] > 0);
}

TEST_CASE("A level can hold misses back") {
  using Policy = parts::WithWalkLimiter;
  MmuStats stats;
  CHECK(latencies<Policy>({}, {{}, {.npa = 0x200000_npa, .station = 1}}, stats) ==
        Latencies{1280, 1280 + 20});
  const auto points = in_a_pod<Policy>({"mmu.page_size=4KiB"}, "limiter.interval=0ns,1us");
  CHECK(points[1]["time_ns"] > points[0]["time_ns"]);
}

struct OnlyWalkers : DefaultPolicy {
  using Shared = Chain<WalkerLevel<FlatTable>>;
};

TEST_CASE("Everything below the L1s can be replaced, and a setting whose level is gone is refused") {
  MmuStats stats;
  CHECK(latencies<OnlyWalkers>({}, one_by_one({{0, 0}, {1, 0}}), stats) == Latencies{50 + 270, 50 + 270});
  CHECK(check_contract<OnlyWalkers>(support::settings({"prefetch.policy=next_page"})).empty());
  CHECK_REFUSED("l3.entries: would do nothing", LinkMMU<OnlyWalkers>(support::settings({"l3.entries=8"})));
}

}  // namespace
