#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "ratsim/fabric/detail/path.hpp"
#include "ratsim/fabric/port.hpp"

namespace ratsim::detail {

/// The levels above a plane's first switch, lowest first, with each group's up and down port.
class Tiers {
 public:
  Tiers(const Config& config, Link link, GpuId gpus) {
    const Clock clock = checked_clock(config);
    if (link == Link::scale_up) {
      add(config, gpus, config.spine.leaf_gpus, plane_rate(config),
          checked_oversubscription("spine.oversubscription", config.spine.oversubscription),
          checked_time("spine.latency", config.spine.latency, clock));
    } else if (link == Link::network) {
      const Config::ScaleAcross& across = config.scale_across;
      if (across.distance > 100'000_km) {
        throw ConfigError("scale_across.distance", "must be at most 100000km");
      }
      add(config, gpus, config.scale_out.pod_gpus, config.scale_out.bandwidth,
          checked_oversubscription("scale_out.oversubscription", config.scale_out.oversubscription), 0_ps);
      add(config, gpus, across.site_gpus, config.scale_out.bandwidth,
          checked_oversubscription("scale_across.oversubscription", across.oversubscription),
          checked_time("scale_across.latency", across.latency, clock) +
              fibre_per_metre * across.distance.count());
    }
  }

  [[nodiscard]] std::size_t size() const { return tiers_.size(); }

  /// How many tiers lie between two GPUs.
  [[nodiscard]] std::size_t crossed(GpuId a, GpuId b) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(tiers_, [&](const Tier& tier) { return a / tier.gpus != b / tier.gpus; }));
  }

  /// What they add, one way.
  [[nodiscard]] Picoseconds latency(GpuId a, GpuId b) const {
    Picoseconds total;
    for (const Tier& tier : tiers_) {
      total += a / tier.gpus != b / tier.gpus ? tier.latency : 0_ps;
    }
    return total;
  }

  // Each returns when the packet leaves the port of that GPU's group.

  Picoseconds pass_up(std::size_t level, GpuId sender, Picoseconds time, PacketHeader header) {
    Tier& tier = tiers_[level];
    return tier.up[sender / tier.gpus].pass(time, tier.holds.get()[header.size_class()]);
  }

  Picoseconds pass_down(std::size_t level, GpuId receiver, Picoseconds time, PacketHeader header) {
    Tier& tier = tiers_[level];
    return tier.down[receiver / tier.gpus].pass(time, tier.holds.get()[header.size_class()]);
  }

 private:
  static constexpr Picoseconds fibre_per_metre{4960};

  struct Tier {
    GpuId gpus;
    Picoseconds latency;
    Holds holds;
    std::vector<Port> up;
    std::vector<Port> down;
  };

  static Ratio checked_oversubscription(std::string_view key, Ratio ratio) {
    return checked_ratio(key, ratio, Ratio(1), Ratio(1000));
  }

  /// A tier whose one group holds every GPU is never crossed.
  void add(const Config& config, GpuId gpus, std::optional<GpuId> group, BitsPerSecond each,
           Ratio oversubscription, Picoseconds latency) {
    if (group && *group > 0 && *group < gpus) {
      const Wide rate = Wide{each.count()} * *group * Ratio::one / oversubscription.millionths();
      const std::vector<Port> ports((gpus + *group - 1) / *group);
      tiers_.push_back(
          {*group, latency,
           holds_at(config, BitsPerSecond(static_cast<std::uint64_t>(std::min<Wide>(rate, max_ticks)))),
           ports, ports});
    }
  }

  std::vector<Tier> tiers_;
};

}  // namespace ratsim::detail
