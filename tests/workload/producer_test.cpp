#include <cstdint>
#include <memory>
#include <vector>

#include "ratsim/io/generate.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/sim/simulate.hpp"
#include "support/catch.hpp"
#include "support/random_settings.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

/// Each part is one store from GPU 0 to GPU 4, after the one before.
Workload::Producer chain(std::uint32_t parts, const std::shared_ptr<int>& calls = std::make_shared<int>()) {
  return [parts, calls](Workload& workload) {
    ++*calls;
    const StepId step = workload.size();
    workload.add({.source = 0, .destination = 4, .bytes = 256_B},
                 step == 0 ? std::vector<Dependency>() : std::vector{Dependency(step - 1)});
    return workload.size() < parts;
  };
}

Workload::Producer random_parts(std::uint64_t seed) {
  return [dice = support::Dice(seed), last = StepId{0}, left = 12](Workload& workload) mutable {
    const StepId first = workload.size();
    const auto gpu = [&] { return support::u32(dice.between(0, 5)); };
    const bool apart = dice.one_in(3);
    for (auto steps = dice.between(0, 5); steps > 0; --steps) {
      std::vector<Dependency> after;
      for (const StepId from = apart ? first : last; from < workload.size() && !dice.one_in(3);) {
        after.emplace_back(support::u32(dice.between(from, workload.size() - 1)),
                           dice.one_in(2) ? Milestone::delivered : Milestone::complete);
      }
      const Picoseconds earliest = 1_us * dice.between(0, 3) * (12 - left);
      if (dice.one_in(4)) {
        workload.add_delay({gpu(), 1_ns * dice.between(0, 4000), earliest}, after);
      } else {
        workload.add({.source = gpu(),
                      .destination = gpu(),
                      .npa = Npa{} + 1_MiB * dice.between(0, 9),
                      .bytes = Bytes(dice.between(0, 6000)),
                      .op = dice.one_in(2) ? Op::store : Op::load,
                      .earliest = earliest},
                     after);
      }
    }
    workload.add_section("part", first);
    last = workload.size() > first ? first : last;
    return --left > 0;
  };
}

std::pair<RunResult, std::vector<StepEvent>> outcome(const Workload& workload, const Config& config) {
  std::vector<StepEvent> events;
  RunResult result =
      run(workload, config,
          {.iterations = 2, .on_step = [&](const StepEvent& event) { events.push_back(event); }});
  return {std::move(result), std::move(events)};
}

TEST_CASE("A workload that is produced runs as it does when all its steps are stored") {
  for (std::uint64_t seed = 0; seed < support::seeds(200); ++seed) {
    INFO("seed " << seed);
    const Config config =
        support::settings({"pod.stations=2", "pod.gpus_per_node=2", "gpu.launch_latency=70ns",
                           seed % 2 == 0 ? "gpu.start_skew=900ns" : "gpu.step_latency=9ns"});
    const Workload workload(6, random_parts(seed));
    REQUIRE(outcome(workload, config) == outcome(workload.stored(), config));
  }
  for (const WorkloadSpec& spec :
       {WorkloadSpec{
            "moe", 8, {}, {{"tokens", "2"}, {"layers", "3"}, {"layout", "deepep"}, {"hidden", "512"}}},
        WorkloadSpec{
            "kv", 8, {}, {{"count", "9"}, {"tokens", "40"}, {"layers", "3"}, {"footprint", "20MiB"}}}}) {
    const Workload workload = generate(spec, {});
    CHECK(outcome(workload, {}) == outcome(workload.stored(), {}));
  }
}

TEST_CASE("A pod asks for a part only when it needs it, and a copy goes on by itself") {
  const auto calls = std::make_shared<int>();
  Pod<> pod({}, {.gpus = 8});
  pod.launch(Workload(8, chain(100, calls)));
  // The first pass made 100 parts. A cold store takes over 3 us, so only the first has started by then.
  pod.advance(3_us);
  CHECK(*calls == 100 + 2);
  Pod<> copy = pod;
  pod.drain();
  CHECK(*calls == 100 + 100);
  copy.drain();
  CHECK(copy.now() == pod.now());
  CHECK(copy.stats().remote_requests == 100);
}

TEST_CASE("A workload that is produced can be added to") {
  Workload workload(8, chain(3));
  const Workload before = workload;
  CHECK(workload.add({.source = 4, .destination = 0, .bytes = 100_B}, {StepId{0}}) == 3);
  CHECK(workload.dependencies(3).front().until == Milestone::delivered);
  CHECK(workload.bytes() == 868_B);
  CHECK(before.size() == 3);
}

TEST_CASE("A producer that breaks its contract is refused") {
  CHECK_THROWS_WITH(Workload(2,
                             [](Workload& workload) {
                               workload.add_delay({},
                                                  std::vector<Dependency>(workload.size() / 2, StepId{0}));
                               return workload.size() < 3;
                             }),
                    "step 2 waits for step 0, which is not in its own part or the one before");
  Picoseconds shared;
  const Workload drifting(2, [&shared](Workload& workload) {
    workload.add_delay({.earliest = shared += 1_ns});
    return false;
  });
  CHECK_THROWS_WITH(run(drifting),
                    "a producer made other steps than the first time; it must hold its state by value");
}

TEST_CASE("More steps than fit in memory can be produced, but not stored", "[long]") {
  const Workload workload(2, [](Workload& part) {
    part.add_delay({},
                   part.size() == 0 ? std::vector<Dependency>() : std::vector{Dependency(part.size() - 1)});
    for (const std::vector<Dependency> after = {part.size() - 1}; part.size() % 4096 != 0;) {
      part.add_delay({}, after);
    }
    return part.size() <= max_steps;
  });
  CHECK(workload.size() == max_steps + 4096);
  CHECK_THROWS_WITH(workload.transfer(0),
                    "the workload would have about 33558528 steps; the limit is 33554432 at once");
}

}  // namespace
