// The closed form of the regular collectives against the simulation.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analytic/causes.hpp"
#include "ratsim/analytic/estimate.hpp"
#include "ratsim/sim/presets.hpp"
#include "support/catch.hpp"
#include "support/random_settings.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using enum CollectiveKind;
using estimate_tests::estimated;

Collective random_collective(support::Dice& dice) {
  Collective shape{.kind = dice.pick<CollectiveKind>({all_reduce, all_gather, reduce_scatter, broadcast}),
                   .gpus = support::u32(dice.pick({4, 8, 12, 16, 32})),
                   .size = 16_KiB * (dice.between(4, 7) << dice.between(0, 7))};
  shape.algorithm = shape.kind != broadcast && dice.one_in(2) ? Algorithm::ring : Algorithm::all_pairs;
  if (dice.one_in(4)) {
    shape.groups.resize(2);
    for (GpuId gpu = 0; gpu < shape.gpus; ++gpu) {
      shape.groups[gpu % 2].push_back(gpu);
    }
  }
  return shape;
}

TEST_CASE("The estimate follows the simulation of each regular collective", "[long]") {
  std::vector<double> times;
  std::vector<double> added;
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    support::Dice dice(seed);
    const Collective shape = random_collective(dice);
    const std::string name = dice.pick<const char*>({"paper", "paper", "ualink", "gb200"});
    const std::string change =
        dice.pick<const char*>({"mmu.clock=1GHz", "gpu.step_latency=1us", "gpu.copy_bandwidth=2TB/s",
                                "fabric.credits=256", "pod.gpus_per_node=1"});
    Config config = preset(name);
    set(config, change);
    const RunResult truth = support::simulate(collective(shape, config), config);
    const Estimate guess = estimate(shape, config);
    INFO(fmt::format("kind {}, algorithm {}, {} GPUs, {} groups, {}, {}, {}: {} + {} for {} + {}",
                     static_cast<int>(shape.kind), static_cast<int>(shape.algorithm), shape.gpus,
                     shape.groups.size(), to_string(shape.size), name, change, guess.ideal_time.count(),
                     guess.added().count(), truth.ideal_time.count(), truth.added().count()));
    CHECK(guess.bytes == truth.stats.bytes);
    times.push_back(std::abs(to_nanoseconds(guess.time) / to_nanoseconds(truth.time) - 1));
    CHECK(times.back() < 0.1);
    if (truth.added() > 0_ps) {
      added.push_back(std::abs(to_nanoseconds(guess.added()) / to_nanoseconds(truth.added()) - 1));
    }
  }
  for (const auto& [name, errors] : {std::pair{"Time", &times}, std::pair{"Added time", &added}}) {
    std::ranges::sort(*errors);
    fmt::print("{} of collectives: median {:.1f}%, 95th percentile {:.1f}%, worst {:.1f}%\n", name,
               100 * errors->at(errors->size() / 2), 100 * errors->at(errors->size() * 95 / 100),
               100 * errors->back());
    CHECK(errors->at(errors->size() / 2) < 0.05);
  }
}

TEST_CASE("The estimate follows the simulation on each kind of link, and names it") {
  struct Case {
    Resource bottleneck;
    estimate_tests::Question question;
  };
  const Collective all{.kind = all_to_all, .gpus = 16, .size = 2_MiB};
  const Case tier = GENERATE_COPY(values<Case>({
      {Resource::spine, {all, "two-level", {"spine.oversubscription=16"}}},
      {Resource::network_link, {all, "h100"}},
      {Resource::pod_uplink, {all, "scale-out"}},
      {Resource::site_uplink, {all, "scale-across", {"scale_across.distance=100m"}}},
      {Resource::host_link,
       {{.kind = all_to_all, .gpus = 2, .size = 4_MiB}, "flexlink", {"host.bandwidth=4GB/s"}}},
      {Resource::links, {{.kind = all_to_all, .gpus = 4, .size = 8_MiB}, "cxl"}},
      {Resource::latency, {{.gpus = 16, .size = 64_KiB, .algorithm = Algorithm::ring}, "two-level"}},
  }));
  INFO(tier.question.text());
  const Estimate guess = estimated(tier.question);
  const RunResult truth = simulated(tier.question);
  CHECK(to_string(guess.bottleneck) == to_string(tier.bottleneck));
  CHECK(saved_by(tier.bottleneck, tier.question, truth) > truth.time / 10);
  CHECK(to_nanoseconds(guess.time) == Approx(to_nanoseconds(truth.time)).epsilon(0.02));
  CHECK(to_nanoseconds(guess.added()) == Approx(to_nanoseconds(truth.added())).epsilon(0.1).margin(5));
}

TEST_CASE("A ring's critical path follows a chunk whose miss outlasts an acknowledgement") {
  // Every second chunk begins a page. One rank meets three or four of them, but each meets seven ranks.
  const estimate_tests::Question question{
      {.kind = all_gather, .gpus = 8, .size = 8_MiB, .algorithm = Algorithm::ring},
      "h100",
      {"walker.read_latency=1us"}};
  const Picoseconds truth = simulated(question).added();
  CHECK(truth > 4 * 1_us + 6 * 900_ns);
  CHECK(to_nanoseconds(estimated(question).added()) == Approx(to_nanoseconds(truth)).epsilon(0.02));
}

TEST_CASE("The estimate agrees with the simulation where one form or another is easy to get wrong",
          "[long]") {
  struct Case {
    estimate_tests::Question question;
    Resource added_by;
    /// In the time, and in the added time.
    double time_error;
    double added_error;
  };
  const auto ring = [](CollectiveKind kind, GpuId gpus, Bytes size) {
    return Collective{.kind = kind, .gpus = gpus, .size = size, .algorithm = Algorithm::ring};
  };
  const Collective paged{.kind = all_to_all, .gpus = 48, .size = 8_MiB};
  Case hard = GENERATE_COPY(values<Case>({
      {{ring(all_reduce, 256, 1_MiB)}, Resource::l1_hits, 0.01, 0.02},
      {{ring(all_reduce, 16, 4_KiB)}, Resource::l2_hits, 0.01, 0.02},
      {{paged, "ualink", {"l1.mshrs=8"}, true}, Resource::l1_capacity, 0.15, 0.25},
      {{paged, "rubin", {"fabric.request_size=64B", "l1.mshr_targets=1"}, true},
       Resource::l1_capacity,
       0.15,
       0.25},
      {{{.kind = broadcast, .gpus = 64, .size = 8_MiB}, "paper", {"fabric.tags=256"}},
       Resource::l1_hits,
       0.01,
       0.02},
      {{ring(reduce_scatter, 8, 1_MiB), "paper", {"gpu.issue_bandwidth=100GB/s"}},
       Resource::l1_hits,
       0.01,
       0.02},
  }));
  if (GENERATE(false, true)) {
    hard.question.changes.emplace_back("fabric.credits=unlimited");
  }
  INFO(hard.question.text());
  const Estimate guess = estimated(hard.question);
  const RunResult truth = simulated(hard.question);
  CHECK(to_nanoseconds(guess.time) == Approx(to_nanoseconds(truth.time)).epsilon(hard.time_error));
  CHECK(to_nanoseconds(guess.added()) == Approx(to_nanoseconds(truth.added())).epsilon(hard.added_error));
  CHECK(to_string(guess.added_by) == to_string(hard.added_by));
  CHECK(saved_by(guess.added_by, hard.question, truth) > truth.added() / 3);
  CHECK(saved_by(guess.bottleneck, hard.question, truth) > truth.time / 10);
}

TEST_CASE("The estimate refuses by cause where its form does not hold") {
  const auto paged = [](const char* name, std::vector<std::string> changes) {
    return estimated({{.kind = all_to_all, .gpus = 72, .size = 3_MiB}, name, std::move(changes), true});
  };
  CHECK_REFUSED("broadcast by ring", estimate(Collective{.kind = broadcast, .algorithm = Algorithm::ring}));
  CHECK_REFUSED("(l1.entries) when sources are behind a spine; simulate", paged("two-level", {}));
  CHECK_REFUSED("(l1.entries) when the issue port paces", paged("ualink", {"gpu.issue_bandwidth=100GB/s"}));
  CHECK_NOTHROW(paged("two-level", {"l1.entries=128"}));
  CHECK_REFUSED("new pages out of step; simulate", estimated({{.kind = all_to_all, .gpus = 24, .size = 8_MiB},
                                                              "ualink",
                                                              {"mmu.page_size=64KiB", "l1.mshr_targets=1"}}));
  CHECK_REFUSED("range.entries: the estimate does not cover a range TLB unless",
                estimate(Collective{.gpus = 4, .size = 100_GiB}, preset("cxl")));
}

TEST_CASE("A tier that is not crossed changes no estimate") {
  CHECK(estimate(Collective{.gpus = 8}, preset("two-level")).time ==
        estimate(Collective{.gpus = 8}, preset("ualink")).time);
}

}  // namespace
