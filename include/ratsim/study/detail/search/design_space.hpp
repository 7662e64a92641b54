#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/numbers.hpp"
#include "ratsim/core/detail/sort_stably.hpp"
#include "ratsim/core/settings.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/study/search_result.hpp"
#include "ratsim/study/shard.hpp"

namespace ratsim::detail {

[[nodiscard]] inline bool sizes_latencies(const Sweep& sweep) {
  return sweep.base.config.cost.sized_latencies ||
         std::ranges::count(sweep.axes, "cost.sized_latencies", &Axis::key) > 0;
}

/// Greater for a value that makes a design no slower. Empty if the setting has no such order.
[[nodiscard]] inline std::optional<double> strength_of(const std::string& key, const std::string& value,
                                                       bool sized_latencies) {
  constexpr std::array<std::string_view, 9> queues = {"l1.mshrs",       "l1.mshr_targets", "l2.mshrs",
                                                      "l2.ports",       "l2.banks",        "walker.count",
                                                      "fabric.credits", "fabric.tags",     "pwc.ways"};
  // A larger table is also a slower one, if its latency follows its size.
  constexpr std::array<std::string_view, 4> tables = {"l1.entries", "l1.ways", "l2.entries", "l2.ways"};
  if (std::ranges::count(queues, key) == 0 && (sized_latencies || std::ranges::count(tables, key) == 0)) {
    return std::nullopt;
  }
  Config config;
  set(config, key, value);
  const std::string count = get(config, key);
  return is_digit(count.front()) ? static_cast<double>(parse_whole(count)) : HUGE_VAL;
}

[[nodiscard]] inline bool spans_designs(const std::string& key, const std::vector<std::string>& conditions) {
  return is_setting_key(key) && std::ranges::count(conditions, key) == 0;
}

/// A search's sweep with its axes in this order: settings with no order, those that run from weak to strong,
/// the conditions, and the seeds.
[[nodiscard]] inline Sweep search_grid(Sweep sweep, const std::vector<std::string>& conditions) {
  const bool sized = sizes_latencies(sweep);
  for (Axis& axis : sweep.axes) {
    if (axis.key == "preset" || axis.key == "seeds" || axis.key == "draw") {
      throw ConfigError(axis.key, "cannot be varied in a search");
    }
    sort_stably(axis.values, [&](const std::string& value) { return strength_of(axis.key, value, sized); });
  }
  sort_stably(sweep.axes, [&](const Axis& axis) {
    return std::pair(!spans_designs(axis.key, conditions),
                     strength_of(axis.key, axis.values.front(), sized).has_value());
  });
  if (sweep.axes.empty() || !spans_designs(sweep.axes.front().key, conditions)) {
    throw InputError("a search needs a setting to vary, such as l2.entries=64..4096");
  }
  Axis seeds{"draw", {}};
  for (std::uint32_t seed = 0; seed < sweep.base.seeds; ++seed) {
    seeds.values.push_back(std::to_string(sweep.base.workload.draw + seed));
  }
  sweep.base.seeds = 1;
  sweep.axes.push_back(seeds);
  return sweep;
}

/// The designs of such a grid. Those that differ only in ordered settings form a family, which is a run of
/// numbers that ends with its strongest. A trial is one condition with one seed.
class DesignSpace {
 public:
  struct Dimension {
    std::size_t stride;
    std::size_t size;

    [[nodiscard]] std::size_t of(std::size_t design) const { return design / stride % size; }
  };

  DesignSpace(Sweep grid, const std::vector<std::string>& conditions, GpuId gpus, CostMeasure measure,
              const MmuModel& mmu)
      : grid_(std::move(grid)) {
    const bool sized = sizes_latencies(grid_);
    for (std::size_t at = grid_.axes.size(); at-- > 0;) {
      const auto& [key, values] = grid_.axes[at];
      if (!spans_designs(key, conditions)) {
        trials_ *= values.size();
        continue;
      }
      keys_.insert(keys_.begin(), key);
      if (strength_of(key, values.front(), sized)) {
        ordered_.push_back({family_size_, values.size()});
        family_size_ *= values.size();
      }
    }
    price(gpus, measure, mmu);
  }

  [[nodiscard]] const Sweep& grid() const { return grid_; }
  [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }
  [[nodiscard]] std::size_t size() const { return costs_.size(); }
  [[nodiscard]] std::size_t trials() const { return trials_; }
  [[nodiscard]] std::size_t seeds() const { return grid_.axes.back().values.size(); }
  [[nodiscard]] const std::vector<Dimension>& ordered() const { return ordered_; }
  /// Those that can be built.
  [[nodiscard]] const std::vector<std::size_t>& by_cost() const { return by_cost_; }
  [[nodiscard]] bool usable(std::size_t design) const { return costs_[design].has_value(); }
  /// Why the first of the others cannot.
  [[nodiscard]] const std::string& first_refusal() const { return first_refusal_; }

  [[nodiscard]] std::size_t strongest_like(std::size_t design) const {
    std::size_t last = (design / family_size_ + 1) * family_size_ - 1;
    while (!usable(last)) {
      --last;
    }
    return last;
  }

  /// Shards deal out the families, each cut along its first ordered setting.
  [[nodiscard]] bool belongs(std::size_t design, Shard shard) const {
    return design / (ordered_.empty() ? 1 : ordered_.back().stride) % shard.count == shard.index;
  }

  [[nodiscard]] Design describe(std::size_t design) const {
    std::vector<std::string> values = values_at(grid_, design * trials_);
    values.resize(keys_.size());
    Design described{.values = values, .config = grid_.base.config, .cost = costs_[design].value_or(Cost{})};
    for (std::size_t at = 0; at < values.size(); ++at) {
      set(described.config, keys_[at], values[at]);
    }
    return described;
  }

 private:
  void price(GpuId gpus, CostMeasure measure, const MmuModel& mmu) {
    costs_.resize(count_points(grid_) / trials_);
    std::vector<double> amounts(size());
    for (std::size_t design = 0; design < size(); ++design) {
      try {
        const Config config = describe(design).config;
        validate(config, mmu);
        amounts[design] = amount_of(costs_[design].emplace(cost_of(config, gpus, mmu)), measure);
        by_cost_.push_back(design);
      } catch (const ConfigError& error) {
        first_refusal_ = first_refusal_.empty() ? error.what() : first_refusal_;
      }
    }
    if (by_cost_.empty()) {
      throw InputError("no design can be built: " + first_refusal_);
    }
    sort_stably(by_cost_, [&](std::size_t design) { return amounts[design]; });
  }

  Sweep grid_;
  std::vector<std::string> keys_;
  std::size_t trials_ = 1;
  std::size_t family_size_ = 1;
  std::vector<Dimension> ordered_;
  std::vector<std::optional<Cost>> costs_;
  std::vector<std::size_t> by_cost_;
  std::string first_refusal_;
};

}  // namespace ratsim::detail
