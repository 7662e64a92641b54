#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/study/detail/search/evidence.hpp"

namespace ratsim::detail {

/// Chooses which runs a search makes. A design is first probed, on one seed of each condition.
class Pruner {
 public:
  /// Is given points of the grid, and adds their results to the evidence.
  using Run = std::function<void(const std::set<std::size_t>&)>;

  Pruner(const DesignSpace& space, const Evidence& evidence, Shard shard, Run run)
      : space_(&space), evidence_(&evidence), shard_(shard), run_(std::move(run)) {}

  void find_cheapest(double bound) {
    const std::size_t strongest = space_->strongest_like(space_->by_cost().back());
    run_all_trials({strongest});
    if (const std::string error = evidence_->error(strongest); !error.empty()) {
      throw InputError(error);
    }
    for (std::size_t first = 0; first < space_->trials(); first += space_->seeds()) {
      probes_.insert(evidence_->worst_trial(strongest, first, space_->seeds()));
    }
    for (std::optional<std::size_t> best = narrow(bound, SIZE_MAX); best && !evidence_->complete(*best);
         best = narrow(bound, SIZE_MAX)) {
      run_all_trials({*best});
      if (evidence_->worst(*best) > bound) {
        probes_.insert(evidence_->worst_trial(*best, 0, space_->trials()));
      }
    }
  }

  /// Spends what is left of a sixth of the grid on the cheapest designs for other bounds.
  void trace_front(double bound) {
    constexpr std::size_t least_budget = 24;
    const std::size_t budget = std::max(least_budget, space_->by_cost().size() / 6) / shard_.count;
    const double excess =
        std::max(bound, evidence_->worst(space_->strongest_like(space_->by_cost().back()))) - 1;
    run({space_->by_cost().front()}, probes_);
    for (const double factor : {2.0, 0.5, 4.0, 16.0}) {
      narrow(1 + factor * excess, budget);
    }
    std::vector<std::size_t> front;
    for (double least = HUGE_VAL; const std::size_t design : space_->by_cost()) {
      // A gain of under a twentieth of the bound's excess is not worth the other seeds.
      if (probed(design) && evidence_->error(design).empty() &&
          evidence_->worst(design) < least - excess / 20) {
        least = evidence_->worst(front.emplace_back(design));
      }
    }
    run_all_trials(front);
  }

 private:
  [[nodiscard]] bool probed(std::size_t design) const {
    return std::ranges::all_of(probes_, [&](std::size_t trial) { return evidence_->has(design, trial); });
  }

  void run(const std::vector<std::size_t>& designs, const std::set<std::size_t>& trials) {
    std::set<std::size_t> points;
    for (const std::size_t design : designs) {
      for (const std::size_t trial : trials) {
        points.insert(
            {design * space_->trials() + trial, space_->strongest_like(design) * space_->trials() + trial});
      }
    }
    run_(points);
  }

  void run_all_trials(const std::vector<std::size_t>& designs) {
    std::set<std::size_t> trials;
    while (trials.size() < space_->trials()) {
      trials.insert(trials.size());
    }
    run(designs, trials);
  }

  /// Probes until nothing cheaper than the best can pass, or `budget` designs have been run. Gives the best.
  std::optional<std::size_t> narrow(double bound, std::size_t budget) {
    while (true) {
      const std::vector<bool> out = evidence_->ruled_out(bound);
      std::vector<std::size_t> open;
      std::optional<std::size_t> best;
      for (const std::size_t design : space_->by_cost()) {
        if (out[design] || !space_->belongs(design, shard_)) {
          continue;
        }
        if (probed(design)) {
          best = design;
          break;
        }
        open.push_back(design);
      }
      if (open.empty() || evidence_->designs().size() >= budget) {
        return best;
      }
      run(next_probes(open, bound), probes_);
    }
  }

  /// `open` could still be the answer, and has the cheapest first.
  [[nodiscard]] std::vector<std::size_t> next_probes(const std::vector<std::size_t>& open,
                                                     double bound) const {
    const std::size_t strongest = space_->strongest_like(open.front());

    if (!probed(strongest)) {
      return {strongest};
    }
    std::vector<std::size_t> probes;
    for (const DesignSpace::Dimension& dimension : space_->ordered()) {
      if (const std::optional<std::size_t> middle = bisect(strongest, dimension, bound)) {
        probes.push_back(*middle);
      }
    }
    return probes.empty() ? std::vector{open.front(), best_split(open)} : probes;
  }

  /// With all else at its strongest, a value that fails rules out every design that has it or less.
  [[nodiscard]] std::optional<std::size_t> bisect(std::size_t strongest, DesignSpace::Dimension dimension,
                                                  double bound) const {
    std::vector<std::size_t> unknown;
    for (std::size_t step = 1; step <= dimension.of(strongest); ++step) {
      const std::size_t design = strongest - step * dimension.stride;
      if (evidence_->fails_clearly(design, bound)) {
        break;
      }
      if (probed(design)) {
        unknown.clear();
      } else if (space_->usable(design)) {
        unknown.push_back(design);
      }
    }
    return unknown.empty() ? std::nullopt : std::optional(unknown[unknown.size() / 2]);
  }

  /// A failure rules out the weaker designs, and a pass the dearer ones. This one rules out most either way.
  [[nodiscard]] std::size_t best_split(const std::vector<std::size_t>& open) const {
    std::vector<std::size_t> weaker(space_->size());
    for (const std::size_t design : open) {
      weaker[design] = 1;
    }
    for (const DesignSpace::Dimension& dimension : space_->ordered()) {
      for (std::size_t design = 0; design < weaker.size(); ++design) {
        weaker[design] += dimension.of(design) > 0 ? weaker[design - dimension.stride] : 0;
      }
    }
    const auto gain = [&](std::size_t at) { return std::min(weaker[open[at]], open.size() - at); };
    return open[std::ranges::max(std::views::iota(std::min<std::size_t>(1, open.size() - 1), open.size()), {},
                                 gain)];
  }

  const DesignSpace* space_;
  const Evidence* evidence_;
  Shard shard_;
  Run run_;
  std::set<std::size_t> probes_;
};

}  // namespace ratsim::detail
