#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/workload/collective_shape.hpp"

namespace ratsim::detail {

/// The leaves, pods and sites that the settings have, innermost first.
[[nodiscard]] inline std::vector<Tier> tiers_of(const Config& config) {
  std::vector<Tier> tiers;
  for (const auto& [key, gpus] : {std::pair{"spine.leaf_gpus", config.spine.leaf_gpus},
                                  {"scale_out.pod_gpus", config.scale_out.pod_gpus},
                                  {"scale_across.site_gpus", config.scale_across.site_gpus}}) {
    if (gpus) {
      tiers.push_back({.gpus = checked_count(key, *gpus)});
    }
  }
  return tiers;
}

/// How many GPUs are under one switch, if the algorithm uses that.
[[nodiscard]] inline std::optional<GpuId> switch_gpus_for(Algorithm algorithm, const Config& config) {
  const std::vector<Tier> tiers = tiers_of(config);
  return algorithm == Algorithm::in_switch ? std::optional(tiers.empty() ? max_gpus : tiers.front().gpus)
                                           : std::nullopt;
}

[[nodiscard]] inline bool under_one_switch(std::span<const GpuId> gpus, std::optional<GpuId> switch_gpus) {
  return switch_gpus && gpus.size() > 1 &&
         std::ranges::min(gpus) / *switch_gpus == std::ranges::max(gpus) / *switch_gpus;
}

/// A group laid out with one axis for each tier that it spans, innermost first. The GPUs of a *line* differ
/// along one axis only, and run that axis's phase of a collective together.
class RankGrid {
 public:
  struct Axis {
    GpuId ranks;
    /// How far apart the members of a line are in the grid.
    GpuId stride;
    bool ring;
  };

  /// With `ring`, every axis is one.
  RankGrid(Group group, std::span<const Tier> tiers, bool ring) : members_(std::move(group)) {
    Group sorted = members_;
    std::ranges::sort(sorted);
    const auto all = static_cast<GpuId>(sorted.size());
    GpuId inner = 1;
    for (const Tier& tier : tiers) {
      if (const std::optional<GpuId> each = members_in_each_unit(sorted, tier.gpus); !each) {
        uneven_tier_ = tier.gpus;
      } else if (*each > inner) {
        axes_.push_back({*each / inner, inner, ring || tier.ring});
        inner = *each;
      }
    }
    if (inner < all || axes_.empty()) {
      axes_.push_back({all / inner, inner, ring});
    }
    // A group inside one tier keeps the order of ranks that it was given.
    if (axes_.size() > 1) {
      members_ = std::move(sorted);
    }
  }

  /// The size of a tier's units, if they hold different numbers of the members. That tier has no axis.
  [[nodiscard]] std::optional<GpuId> uneven_tier() const { return uneven_tier_; }
  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
  [[nodiscard]] GpuId size() const { return static_cast<GpuId>(members_.size()); }

  [[nodiscard]] GpuId place_of(GpuId gpu) const {
    return static_cast<GpuId>(std::ranges::find(members_, gpu) - members_.begin());
  }
  [[nodiscard]] static GpuId coordinate(GpuId place, const Axis& axis) {
    return place / axis.stride % axis.ranks;
  }

  /// The place of each line's first member.
  [[nodiscard]] std::vector<GpuId> line_starts(const Axis& axis) const {
    std::vector<GpuId> starts;
    for (GpuId place = 0; place < size(); ++place) {
      if (coordinate(place, axis) == 0) {
        starts.push_back(place);
      }
    }
    return starts;
  }

  [[nodiscard]] Group line(GpuId start, const Axis& axis) const {
    Group gpus(axis.ranks);
    for (GpuId rank = 0; rank < axis.ranks; ++rank) {
      gpus[rank] = members_[start + rank * axis.stride];
    }
    return gpus;
  }

 private:
  /// Empty if it differs between the units that have any.
  [[nodiscard]] static std::optional<GpuId> members_in_each_unit(const Group& sorted, GpuId unit_gpus) {
    const auto unit_of = [unit_gpus](GpuId gpu) { return gpu / unit_gpus; };
    const auto in_unit_of = [&](GpuId gpu) {
      return std::ranges::equal_range(sorted, unit_of(gpu), {}, unit_of).size();
    };
    const std::size_t each = in_unit_of(sorted.front());
    return std::ranges::all_of(sorted, [&](GpuId gpu) { return in_unit_of(gpu) == each; })
               ? std::optional(static_cast<GpuId>(each))
               : std::nullopt;
  }

  Group members_;
  std::vector<Axis> axes_;
  std::optional<GpuId> uneven_tier_;
};

}  // namespace ratsim::detail
