#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/study/detail/search/design_space.hpp"
#include "ratsim/study/interval.hpp"
#include "ratsim/study/sweep_result.hpp"

namespace ratsim::detail {

/// What the runs of a search have shown so far.
class Evidence {
 public:
  explicit Evidence(const DesignSpace& space) : space_(&space) {}

  void add(const PointResult& point) {
    runs_[point.point] =
        point.ok() ? Run{point["time_ns"], point["ideal_time_ns"], ""} : Run{0, 0, point.error};
    designs_.insert(point.point / space_->trials());
  }

  [[nodiscard]] std::size_t runs() const { return runs_.size(); }
  [[nodiscard]] const std::set<std::size_t>& designs() const { return designs_; }
  [[nodiscard]] bool has(std::size_t design, std::size_t trial) const {
    return runs_.contains(design * space_->trials() + trial);
  }

  /// Empty if none of its runs failed.
  [[nodiscard]] std::string error(std::size_t design) const {
    const auto end = runs_.lower_bound((design + 1) * space_->trials());
    const auto found = std::find_if(runs_.lower_bound(design * space_->trials()), end,
                                    [](const auto& run) { return !run.second.error.empty(); });
    return found == end ? "" : found->second.error;
  }

  /// Against the strongest of its family with free translation, or too few credits would hide their own cost.
  [[nodiscard]] std::optional<double> slowdown(std::size_t design, std::size_t trial) const {
    const auto own = runs_.find(design * space_->trials() + trial);
    const auto strongest = runs_.find(space_->strongest_like(design) * space_->trials() + trial);
    if (own == runs_.end() || strongest == runs_.end() || !own->second.error.empty() ||
        !strongest->second.error.empty()) {
      return std::nullopt;
    }
    return own->second.time == strongest->second.ideal_time ? 1
                                                            : own->second.time / strongest->second.ideal_time;
  }

  /// Of the trials from `first` on.
  [[nodiscard]] std::size_t worst_trial(std::size_t design, std::size_t first, std::size_t count) const {
    std::size_t worst = first;
    for (std::size_t trial = first; trial < first + count; ++trial) {
      worst = slowdown(design, trial) > slowdown(design, worst) ? trial : worst;
    }
    return worst;
  }

  /// Zero if nothing is known.
  [[nodiscard]] double worst(std::size_t design) const {
    return slowdown(design, worst_trial(design, 0, space_->trials())).value_or(0);
  }

  struct Summary {
    /// Of the condition whose interval reaches highest.
    Interval slowdown;
    /// The fewest of any condition.
    std::size_t seeds;
  };

  [[nodiscard]] Summary summary(std::size_t design) const {
    Summary all{{}, space_->seeds()};
    for (std::size_t first = 0; first < space_->trials(); first += space_->seeds()) {
      std::vector<double> samples;
      for (std::size_t trial = first; trial < first + space_->seeds(); ++trial) {
        if (const std::optional<double> one = slowdown(design, trial)) {
          samples.push_back(*one);
        }
      }
      all = {std::ranges::max(all.slowdown, interval_of(samples), {}, &Interval::high),
             std::min(all.seeds, samples.size())};
    }
    return all;
  }

  [[nodiscard]] bool complete(std::size_t design) const { return summary(design).seeds == space_->seeds(); }

  [[nodiscard]] bool fails(std::size_t design, double bound) const {
    return worst(design) > bound || !error(design).empty() ||
           (complete(design) && summary(design).slowdown.high() > bound);
  }

  /// Whether weaker designs need not be tried. A near miss does not show that, as small changes of timing go
  /// both ways.
  [[nodiscard]] bool fails_clearly(std::size_t design, double bound) const {
    constexpr double near = 1.05;
    // If the strongest's interval is too wide, confirming every other design would not find a narrower one.
    const double reach =
        design == space_->strongest_like(design) && complete(design) ? summary(design).slowdown.high() : 0;
    return std::max(worst(design), reach) - 1 > near * (bound - 1);
  }

  /// For each design, whether it has failed or is no stronger than one that clearly has.
  [[nodiscard]] std::vector<bool> ruled_out(double bound) const {
    std::vector<bool> out(space_->size());
    for (const std::size_t design : designs_) {
      // Without the strongest's ideal time, no slowdown of its family is known.
      out[design] = fails_clearly(design, bound) || !error(space_->strongest_like(design)).empty();
    }
    for (const DesignSpace::Dimension& dimension : space_->ordered()) {
      for (std::size_t design = out.size(); design-- > 0;) {
        if (out[design] && dimension.of(design) > 0) {
          out[design - dimension.stride] = true;
        }
      }
    }
    // What all of a design's own runs show counts for more than what another's suggest.
    for (const std::size_t design : designs_) {
      out[design] = fails(design, bound) || (out[design] && !complete(design)) ||
                    !error(space_->strongest_like(design)).empty();
    }
    return out;
  }

 private:
  struct Run {
    double time;
    double ideal_time;
    std::string error;
  };

  const DesignSpace* space_;
  std::map<std::size_t, Run> runs_;
  std::set<std::size_t> designs_;
};

}  // namespace ratsim::detail
