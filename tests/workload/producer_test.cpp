#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "ratsim/io/generate.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/workload/jobs.hpp"
#include "ratsim/workload/pretranslate.hpp"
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

std::shared_ptr<const Workload> shared(const Workload& workload) {
  return std::make_shared<const Workload>(workload);
}

/// They may wait for any step from `from` on.
void add_random_steps(Workload& workload, support::Dice& dice, StepId from, Picoseconds interval) {
  const auto gpu = [&] { return support::u32(dice.between(0, 5)); };
  for (auto steps = dice.between(0, 5); steps > 0; --steps) {
    std::vector<Dependency> after;
    while (from < workload.size() && !dice.one_in(3)) {
      after.emplace_back(support::u32(dice.between(from, workload.size() - 1)),
                         dice.one_in(2) ? Milestone::delivered : Milestone::complete);
    }
    const Picoseconds earliest = interval * dice.between(0, 3);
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
}

/// Some parts are workloads of their own, up to `depth` deep.
Workload::Producer random_parts(std::uint64_t seed, int depth) {
  return [dice = support::Dice(seed), depth, last = StepId{0}, left = 12](Workload& workload) mutable {
    const StepId first = workload.size();
    if (depth > 0 && dice.one_in(5)) {
      const Workload inner(6, random_parts(support::u32(dice.between(0, 1'000'000)), depth - 1));
      workload.add_workload(shared(dice.one_in(3) ? inner.stored() : inner));
      last = workload.size();
    } else {
      add_random_steps(workload, dice, dice.one_in(3) ? first : last, 1_us * (12 - left));
      last = workload.size() > first ? first : last;
    }
    workload.add_section("part", first);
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
    const Workload workload(6, random_parts(seed, static_cast<int>(seed % 3)));
    const auto expected = outcome(workload.stored(), config);
    REQUIRE(outcome(workload, config) == expected);
    // With nobody to hear of them, deliveries give no events.
    REQUIRE(run(workload, config, {.iterations = 2}) == expected.first);
  }
  for (const WorkloadSpec& spec :
       {WorkloadSpec{
            "moe", 8, {}, {{"tokens", "2"}, {"layers", "3"}, {"layout", "deepep"}, {"hidden", "512"}}},
        WorkloadSpec{
            "kv", 8, {}, {{"count", "9"}, {"tokens", "40"}, {"layers", "7"}, {"footprint", "20MiB"}}},
        WorkloadSpec{"random", 8, {}, {{"count", "200"}, {"in_flight", "3"}}}}) {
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

TEST_CASE("The steps of an inner workload are numbered on from those before it") {
  const auto three = shared(Workload(8, chain(3)));
  const Workload workload(8, [three](Workload& whole) {
    const StepId first = whole.size();
    whole.add_workload(three);
    whole.add_section("three", first);
    return first == 0;
  });
  CHECK(workload.size() == 6);
  CHECK(workload.bytes() == 1536_B);
  CHECK(workload.sections().back().first == 3);
  CHECK(workload.sections().back().bytes == 768_B);
  CHECK(workload.furthest().destination == 4);
  std::vector<std::pair<StepId, StepId>> waits;
  workload.for_each_step([&](const StepView& step) {
    for (const Dependency& awaited : step.after) {
      waits.emplace_back(step.id, awaited.step);
    }
  });
  CHECK(waits == std::vector<std::pair<StepId, StepId>>{{1, 0}, {2, 1}, {4, 3}, {5, 4}});
  CHECK(workload.dependencies(5).front().step == 4);
}

TEST_CASE("Jobs that run at once, and a workload behind its pretranslation, are taken part by part") {
  const auto calls = std::make_shared<int>();
  const Workload job(8, chain(100, calls));
  const auto parts_taken_at_first = [&](const Workload& workload) {
    Pod<> pod({}, {.gpus = 8});
    *calls = 0;
    pod.launch(workload);
    // No store is complete by then, so each chain needs its first part and the one that waits for it.
    pod.advance(2_us);
    const int taken = *calls;
    pod.drain();
    CHECK(pod.stats().bytes == workload.bytes());
    return taken;
  };
  CHECK(parts_taken_at_first(side_by_side({{"a", job}, {"b", job}, {"c", job}})) == 6);
  CHECK(parts_taken_at_first(with_pretranslation(job, support::settings({"pretranslate.lead=1us"}))) == 2);
}

TEST_CASE("No part of a KV migration or of random access grows with its length") {
  const auto largest_part = [](const Workload& workload, const auto& self) -> StepId {
    StepId largest = 0;
    for (Workload::Reader reader(workload); !reader.done();) {
      largest = std::max(largest, reader.next_size());
      reader.read([](const StepView& /*step*/) {},
                  [&](const std::shared_ptr<const Workload>& inner) {
                    largest = std::max(largest, self(*inner, self));
                  });
    }
    return largest;
  };
  // Two layers are in flight, and each is 64 blocks of 16 tokens and the step that ends it.
  CHECK(largest_part(generate({"kv", 8, {}, {{"tokens", "1024"}}}, {}), largest_part) == 130);
  CHECK(largest_part(generate({"random", 8, {}, {{"count", "5000"}, {"in_flight", "256"}}}, {}),
                     largest_part) == 256);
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
  CHECK_THROWS_WITH(
      Workload(2,
               [](Workload& workload) {
                 workload.add_delay({}, std::vector<Dependency>(workload.size() / 2, StepId{0}));
                 return workload.size() < 3;
               }),
      "step 2 waits for step 0, which is in an inner workload, or not in its own part or the one before");
  const auto inner = shared(Workload(8, chain(1)));
  for (const bool steps_first : {true, false}) {
    CHECK_THROWS_WITH(
        Workload(8,
                 [&](Workload& workload) {
                   steps_first ? static_cast<void>(workload.add_delay({})) : workload.add_workload(inner);
                   steps_first ? workload.add_workload(inner) : static_cast<void>(workload.add_delay({}));
                   return false;
                 }),
        "a part that is a workload can have no other steps");
  }
  CHECK_THROWS_WITH(
      Workload(8,
               [&](Workload& workload) {
                 workload.size() == 0 ? workload.add_workload(inner)
                                      : static_cast<void>(workload.add_delay({}, {StepId{0}}));
                 return workload.size() < 2;
               }),
      "step 1 waits for step 0, which is in an inner workload, or not in its own part or the one before");
  CHECK_THROWS_WITH(Workload(4).add_workload(inner),
                    "a workload can hold only another one, of at most its own 4 GPUs");
  Picoseconds outside;
  const Workload drifting(2, [&outside](Workload& workload) {
    workload.add_delay({.earliest = outside += 1_ns});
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
