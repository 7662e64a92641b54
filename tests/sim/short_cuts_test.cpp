#include <string>
#include <vector>

#include "ratsim/core/detail/thread_pool.hpp"
#include "ratsim/core/settings.hpp"
#include "ratsim/io/generate.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/sim/run.hpp"
#include "ratsim/workload/jobs.hpp"
#include "support/catch.hpp"
#include "support/random_settings.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

struct Traced {
  PodStats stats;
  Picoseconds time;
  Picoseconds ideal_time;
  std::vector<std::tuple<std::uint64_t, Milestone, Picoseconds, std::uint64_t>> events;

  bool operator==(const Traced&) const = default;
};

Traced traced(const Workload& workload, const Config& config, std::uint32_t threads, bool short_cuts) {
  Traced all;
  const auto note = [&](const StepEvent& event) {
    all.events.emplace_back(event.id, event.milestone, event.time, event.faults);
  };
  const RunResult result =
      run(workload, config, {.iterations = 2, .threads = threads, .on_step = note, .short_cuts = short_cuts});
  all.stats = result.stats;
  all.time = result.time;
  all.ideal_time = result.ideal_time;
  return all;
}

// Large enough for the threads to be woken, and for steady states to set in.
TEST_CASE("Threads and short cuts change no result") {
  const std::vector<std::pair<WorkloadSpec, std::vector<std::string>>> cases = {
      {{"alltoall", 16, 1_MiB}, {}},
      {{"alltoall", 16, 2_MiB}, {"fabric.credits=unlimited", "mmu.page_size=64KiB", "mmu.coalesce=4"}},
      {{"alltoall", 12, 1536_KiB},
       {"mmu.page_size=4KiB", "l1.entries=8", "fabric.tags=300", "pod.stations=4"}},
      {{"alltoall", 40, 320_KiB, {{"layout", "paged"}}},
       {"pod.station_ports=2", "spine.leaf_gpus=8", "l1.mshrs=4"}},
      {{"allreduce", 16, 512_KiB}, {"fabric.credits=256", "fabric.routing=hash"}},
      {{"allgather", 16, 1_MiB, {{"algorithm", "ring"}}},
       {"prefetch.policy=next_page", "mmu.page_size=4KiB"}},
      {{"moe", 8, {}, {{"tokens", "16"}, {"layers", "1"}, {"layout", "deepep"}}}, {"pod.gpus_per_node=1"}},
      {{"moe", 16, {}, {{"tokens", "6"}, {"layers", "2"}, {"layout", "deepep"}}}, {"fabric.tags=100"}},
      {{"moe", 8, {}, {{"tokens", "12"}, {"layout", "deepep_v2"}}}, {"pod.stations=3", "fabric.tags=40"}},
      {{"random", 8, 9000_B, {{"count", "96"}, {"in_flight", "40"}}}, {"pod.stations=6", "fabric.tags=24"}},
      {{"random", 4, 64_KiB, {{"count", "16"}}}, {"pod.stations=2", "pod.gpus_per_node=1"}},
      {{"random", 16, 1_KiB, {{"count", "256"}, {"op", "get"}}}, {"gpu.start_skew=100ns"}},
      {{"alltoall", 16, 1_MiB},
       {"mmu.map=0x0:0x0:512KiB", "mmu.page_size=4KiB", "mmu.large_pages=[]", "scale_out.pod_gpus=8"}},
  };
  for (const auto& [spec, settings] : cases) {
    INFO(spec.name << " on " << *spec.gpus);
    Config config;
    for (const std::string& assignment : settings) {
      set(config, assignment);
    }
    const Workload workload = generate(spec, config);
    const Traced plain = traced(workload, config, 1, false);
    REQUIRE(plain.stats.remote_requests > 10'000);
    CHECK(traced(workload, config, 1, true) == plain);
    CHECK(traced(workload, config, 3, true) == plain);
  }
}

TEST_CASE("Each short cut is taken where it should be, and none if they are turned off") {
  const auto taken = [](const std::vector<std::string>& settings, bool short_cuts) {
    Config config = support::settings(settings);
    config.pod.stations = 1;
    Pod<> pod(config, {.gpus = 8, .short_cuts = short_cuts});
    pod.launch(generate({"alltoall", 8, 4_MiB}, config));
    pod.drain();
    pod.launch(generate({"random", 8, 1_KiB, {{"count", "16"}}}, config));
    pod.drain();
    return pod.short_cuts_taken();
  };
  const Counters on = taken({}, true);
  const Counters off = taken({}, false);
  CHECK(std::ranges::distance(on) == 8);
  for (const auto& [name, count] : on) {
    INFO(name);
    CHECK(count > 0);
    CHECK(off[name] == 0);
  }
  CHECK(taken({"mmu.large_pages=1GiB"}, true)["hit_streams"] > 0);
}

std::string one_of(support::Dice& dice, std::initializer_list<const char*> choices) {
  return dice.pick<const char*>(choices);
}

WorkloadSpec random_steady_work(support::Dice& dice) {
  WorkloadSpec spec{one_of(dice, {"alltoall", "alltoall", "allreduce", "allgather", "broadcast", "shmem",
                                  "random", "random"}),
                    support::u32(dice.between(2, 7))};
  spec.size = Bytes(dice.between(20, 400) * *spec.gpus * dice.pick({256, 256, 256, 100}));
  if (spec.name == "shmem") {
    spec.options = {{"count", "6"},
                    {"in_flight", one_of(dice, {"1", "3"})},
                    {"op", one_of(dice, {"put", "get", "signal"})}};
    spec.size = *spec.size / 8;
  } else if (spec.name == "random") {
    spec.options = {{"count", one_of(dice, {"3", "9"})},
                    {"in_flight", one_of(dice, {"2", "unlimited"})},
                    {"op", one_of(dice, {"put", "put", "get"})}};
    spec.size = *spec.size / dice.pick({4U, 16U, 64U});
  } else if (spec.name != "alltoall") {
    spec.options["algorithm"] = one_of(dice, {"ring", "all_pairs"});
  }
  return spec;
}

std::vector<std::string> random_steady_pod(support::Dice& dice) {
  return {"fabric.credits=" + one_of(dice, {"unlimited", "3", "40", "512"}),
          "pod.stations=" + one_of(dice, {"1", "2", "3"}),
          "pod.gpus_per_node=" + one_of(dice, {"1", "1", "2"}),
          "fabric.tags=" + one_of(dice, {"30", "150", "400", "2048"}),
          "fabric.link_latency=" + one_of(dice, {"10ns", "77ns", "300ns"}),
          "fabric.switch_latency=" + one_of(dice, {"0ns", "100ns"}),
          "fabric.link_bandwidth=" + one_of(dice, {"333Gb/s", "800Gb/s", "4096Gb/s"}),
          "fabric.routing=" + one_of(dice, {"stripe", "stripe", "pair", "hash"}),
          "mmu.page_size=" + one_of(dice, {"4KiB", "64KiB", "2MiB"}),
          "l1.entries=" + one_of(dice, {"2", "4", "32"}),
          "l1.policy=" + one_of(dice, {"lru", "lru", "fifo", "clock", "plru", "random", "srrip"}),
          "l1.mshr_targets=" + one_of(dice, {"3", "256"}),
          "walker.read_latency=" + one_of(dice, {"5ns", "270ns"}),
          "gpu.start_skew=" + one_of(dice, {"0ns", "0ns", "300ns"}),
          "gpu.fabric_latency=" + one_of(dice, {"3ns", "120ns"})};
}

TEST_CASE("Steady states give what the plain path gives") {
  for (std::uint64_t seed = 0; seed < support::seeds(150); ++seed) {
    INFO("seed " << seed);
    support::Dice dice(seed);
    const Config config = support::settings(random_steady_pod(dice));
    const Workload first = generate(random_steady_work(dice), config);
    const Workload second = generate(random_steady_work(dice), config);
    Workload workload = first;
    if (!dice.one_in(2)) {
      workload = side_by_side({{"a", first}, {"b", second, {}, Picoseconds(dice.between(0, 3'000'000))}});
    }
    REQUIRE(traced(workload, config, 1, true) == traced(workload, config, 1, false));
  }
}

TEST_CASE("An error on another thread reaches the caller") {
  detail::ThreadPool pool(3);
  const auto fail_from_five = [](std::uint32_t /*thread*/, std::size_t index) {
    if (index >= 5) {
      throw InputError(std::to_string(index));
    }
  };
  CHECK_THROWS_WITH(pool.for_each(100, true, fail_from_five), "5");
}

}  // namespace
