// The closed form against the simulation. Each test prints the figures that docs/estimate.md gives.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "analytic/causes.hpp"
#include "ratsim/analytic/estimate.hpp"
#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/settings.hpp"
#include "support/catch.hpp"
#include "support/random_settings.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using support::Dice;
using support::settings;
using support::simulate;
using support::u32;

struct Trial {
  AllToAll shape;
  std::vector<std::string> changes;

  [[nodiscard]] std::string text() const {
    return fmt::format("{} GPUs, {} bytes{}, {}", shape.gpus, shape.size.count(),
                       shape.chunk_alignment ? ", paged" : "", detail::join(changes, " "));
  }
};

class Errors {
 public:
  void add(double error, const std::string& trial) {
    errors_.emplace_back(std::abs(error), trial);
    std::ranges::sort(errors_);
  }
  void add(Picoseconds guess, Picoseconds truth, const std::string& trial) {
    add(to_nanoseconds(guess) / to_nanoseconds(truth) - 1, trial);
  }
  [[nodiscard]] double percentile(std::size_t percent) const {
    return errors_.at((errors_.size() * percent + 99) / 100 - 1).first;
  }
  [[nodiscard]] double median() const { return errors_.at(errors_.size() / 2).first; }
  void print(std::string_view name) const {
    fmt::print("{}: median {:.1f}%, 95th percentile {:.1f}%, worst {:.1f}% ({})\n", name, 100 * median(),
               100 * percentile(95), 100 * percentile(100), errors_.back().second);
  }

 private:
  std::vector<std::pair<double, std::string>> errors_;
};

TEST_CASE("On all presets, 98% of the estimates are within 25% in added time", "[long][accuracy]") {
  constexpr int cases = 500;
  // One L1 hit. Where a slower link hides translation, next to nothing is added and a ratio says little.
  constexpr Picoseconds floor = 50_ns;
  int refused = 0;
  int close = 0;
  int close_or_small = 0;
  int hidden = 0;
  Errors times;
  Errors added;
  Errors shares;
  for (std::uint64_t seed = 0; seed < cases; ++seed) {
    const estimate_tests::Question question = estimate_tests::random_question(seed);
    Estimate guess;
    try {
      guess = estimated(question);
    } catch (const InputError& error) {
      CHECK(std::string_view(error.what()).ends_with("simulate instead"));
      ++refused;
      continue;
    }
    const RunResult truth = simulated(question);
    const Picoseconds error = std::max(guess.added() - truth.added(), truth.added() - guess.added());
    const bool is_close = 4 * error <= truth.added();
    close += is_close ? 1 : 0;
    close_or_small += is_close || error <= floor ? 1 : 0;
    times.add(guess.time, truth.time, question.text());
    shares.add(guess.translation_share() - truth.translation_share(), question.text());
    if (truth.added() > 0_ps) {
      added.add(guess.added(), truth.added(), question.text());
    } else {
      ++hidden;
    }
  }
  const int given = cases - refused;
  fmt::print(
      "All presets: {} of {} refused. Of the rest, {} are within 25% in added time, and {} within that or {} "
      "ns; {} add nothing\n",
      refused, cases, close, close_or_small, to_nanoseconds(floor), hidden);
  times.print("All presets, time");
  added.print("All presets, added time where there is any");
  shares.print("All presets, share in points");
  CHECK(10 * refused < cases);
  CHECK(100 * close_or_small >= 98 * given);
  CHECK(times.percentile(98) <= 0.10);
}

TEST_CASE("Plenty of a resource that the estimate names shortens the simulated run", "[long][accuracy]") {
  int named = 0;
  int real = 0;
  for (std::uint64_t seed = 500; seed < 566; ++seed) {
    const estimate_tests::Question question = estimate_tests::random_question(seed, 1U << 18U);
    const Estimate guess = estimated(question);
    const RunResult truth = simulated(question);
    const auto check = [&](Resource resource, Picoseconds least) {
      ++named;
      real += saved_by(resource, question, truth) >= least ? 1 : 0;
    };
    check(guess.bottleneck, truth.time / 50);
    if (guess.added_by != Resource::none) {
      check(guess.added_by, std::max(1_ps, truth.added() / 10));
    }
  }
  fmt::print("Named resources: {} of {} save 2% of the time, or a tenth of the added time\n", real, named);
  CHECK(100 * real >= 95 * named);
}

/// From `low` to 2^`doublings` times that, evenly on a logarithmic scale.
support::Int spread(Dice& dice, double low, support::Int doublings) {
  return std::max(1LL,
                  std::llround(low * std::exp2(static_cast<double>(dice.between(0, 64 * doublings)) / 64)));
}

Trial random_trial(Dice& dice) {
  Trial trial{{u32(spread(dice, 8, 4)), Bytes(spread(dice, 65536, 10))},
              {dice.one_in(2) ? "mmu.page_size=64KiB" : "mmu.page_size=2MiB"}};
  // Half a million requests at most.
  trial.shape.size = std::min(trial.shape.size, 128_MiB / trial.shape.gpus);
  const auto scaled = [&](double usual) { return spread(dice, usual / 4, 4); };
  for (const char* key :
       {"l1.latency", "l2.latency", "pwc.latency", "walker.read_latency", "fabric.link_latency",
        "fabric.switch_latency", "gpu.fabric_latency", "gpu.memory_latency", "node.latency"}) {
    trial.changes.push_back(fmt::format("{}={}ns", key, scaled(std::stod(get(Config{}, key)))));
  }
  for (const char* key :
       {"l1.entries", "l1.mshrs", "l1.mshr_targets", "l2.mshrs", "l2.ports", "walker.count", "fabric.tags"}) {
    trial.changes.push_back(fmt::format("{}={}", key, scaled(std::stod(get(Config{}, key)))));
  }
  trial.changes.push_back(fmt::format("l2.entries={}", 2 * scaled(256)));
  std::string caches = "pwc.entries=";
  for (const double sets : {8, 16, 32, 64}) {
    caches += fmt::format("{},", 2 * scaled(sets));
  }
  trial.changes.push_back(caches);
  return trial;
}

TEST_CASE("The estimate is within 10% for 95% of 100 pods with every size and latency changed",
          "[long][accuracy]") {
  Errors times;
  Errors shares;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    const Trial trial = random_trial(dice);
    const RunResult truth = simulate(alltoall(trial.shape), settings(trial.changes));
    const Estimate guess = estimate(trial.shape, settings(trial.changes));
    times.add(guess.time, truth.time, trial.text());
    shares.add(guess.translation_share() - truth.translation_share(), trial.text());
  }
  times.print("Random configurations, time");
  shares.print("Random configurations, share in points");
  CHECK(times.percentile(95) <= 0.10);
  CHECK(shares.percentile(95) <= 0.05);
}

struct Limit {
  std::vector<Resource> resources;
  std::function<std::vector<std::string>(Dice&)> starve;
  std::vector<std::string> relief;
};

std::vector<std::string> starve_tlbs(Dice& dice) {
  const auto pressure = dice.pick<std::string>({"l1.mshrs=8", "fabric.credits=300", "fabric.tags=1024"});
  return {fmt::format("l1.entries={}", dice.pick({2, 4, 8, 16})),
          fmt::format("l2.entries={}", dice.pick({8, 16, 32, 512})), pressure};
}

TEST_CASE("Where one resource limits, the added time is within 25% in the median", "[long][accuracy]") {
  const auto one = [](const char* key, double low, support::Int doublings) {
    return [=](Dice& dice) { return std::vector{fmt::format("{}={}", key, spread(dice, low, doublings))}; };
  };
  const Limit limit = GENERATE_COPY(values<Limit>({
      {{Resource::walkers}, one("walker.count", 1, 3), {"walker.count=1000"}},
      {{Resource::l1_capacity, Resource::l2_capacity}, starve_tlbs, {"l1.entries=1024", "l2.entries=4096"}},
      {{Resource::tags}, one("fabric.tags", 64, 4), {"fabric.tags=65536"}},
      {{Resource::credits}, one("fabric.credits", 16, 4), {"fabric.credits=unlimited"}},
  }));
  Errors added;
  int named = 0;
  for (std::uint64_t seed = 1000, found = 0; found < 10; ++seed) {
    Dice dice(seed);
    const Bytes page = dice.one_in(2) ? 64_KiB : 2_MiB;
    Trial trial{{u32(8 * dice.between(1, 6)), 1_MiB * dice.between(2, 4),
                 dice.one_in(2) ? std::optional(page) : std::nullopt},
                limit.starve(dice)};
    trial.changes.push_back("mmu.page_size=" + to_string(page));
    std::vector<std::string> relieved = trial.changes;
    relieved.insert(relieved.end(), limit.relief.begin(), limit.relief.end());
    const RunResult truth = simulate(alltoall(trial.shape), settings(trial.changes));
    // The simulation decides what limits: more of the resource must save a fifth of the time.
    if (simulate(alltoall(trial.shape), settings(relieved)).time * 5 <= truth.time * 4) {
      ++found;
      const Estimate guess = estimate(trial.shape, settings(trial.changes));
      added.add(guess.added(), truth.added(), trial.text());
      const auto is_named = [&](Resource resource) {
        return resource == guess.bottleneck || resource == guess.added_by;
      };
      named += std::ranges::any_of(limit.resources, is_named) ? 1 : 0;
    }
  }
  added.print(
      fmt::format("Limited by {} (named in {} of 10), added time", to_string(limit.resources[0]), named));
  CHECK(added.median() <= 0.25);
  CHECK(named >= 8);
}

}  // namespace
