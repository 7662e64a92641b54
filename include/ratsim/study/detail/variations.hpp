#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ratsim/core/setting_list.hpp"
#include "ratsim/core/settings.hpp"
#include "ratsim/mmu/mmu_storage.hpp"
#include "ratsim/sim/presets.hpp"
#include "ratsim/sim/setting_notes.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/study/variation.hpp"

namespace ratsim::detail {

template <class T>
concept Countable = requires(T value) { T(value.count()); };

/// Multiplies a setting's value. What is no amount stays as it is.
struct Scaler {
  double factor;

  void operator()(std::uint32_t& count) const {
    count = static_cast<std::uint32_t>(std::min<double>(std::ceil(count * factor), UINT32_MAX));
  }
  void operator()(Ratio& ratio) const { ratio = Ratio(ratio.value() * factor); }
  template <Countable Amount>
  void operator()(Amount& amount) const {
    amount = Amount(static_cast<decltype(amount.count())>(
        std::min(std::ceil(static_cast<double>(amount.count()) * factor), 1e18)));
  }
  void operator()(Duration& duration) const { std::visit(*this, duration); }
  template <std::copyable T>
    requires std::invocable<const Scaler&, T&>
  void operator()(std::optional<T>& value) const {
    if (value) {
      (*this)(*value);
    }
  }
};

/// Empty if that changes nothing that is in use, or gives settings that cannot be built.
[[nodiscard]] inline std::optional<Variation> scaled(const Config& config, std::string_view key,
                                                     double factor, const MmuModel& mmu) {
  Config changed = config;
  for_each_setting(changed, [&]<std::copyable T>(const SettingInfo& info, T& value) {
    if constexpr (std::invocable<const Scaler&, T&>) {
      if (info.key == key) {
        Scaler{factor}(value);
      }
    }
  });
  try {
    validate(changed, mmu);
  } catch (const ConfigError&) {
    return std::nullopt;
  }
  const bool unused = std::ranges::any_of(notes_on(changed), [&](const std::string& note) {
    return note.starts_with(std::string(key) + " has no effect");
  });
  return unused || changed == config ? std::nullopt
                                     : std::optional(Variation{std::string(key), get(changed, key)});
}

[[nodiscard]] inline std::vector<Variation> ample_resources(const Config& config, const MmuModel& mmu) {
  struct Remedy {
    Resource resource;
    std::string_view key;
    /// Less of it is better.
    bool lower = false;
  };
  using enum Resource;
  constexpr std::array<Remedy, 22> remedies = {{{latency, "fabric.link_latency", true},
                                                {links, "fabric.link_bandwidth"},
                                                {tags, "fabric.tags"},
                                                {credits, "fabric.credits"},
                                                {node_link, "node.bandwidth"},
                                                {issue_port, "gpu.issue_bandwidth"},
                                                {copy_engine, "gpu.copy_bandwidth"},
                                                {mmu_clock, "mmu.clock"},
                                                {cold_walk, "walker.read_latency", true},
                                                {l1_hits, "l1.latency", true},
                                                {l2_hits, "l2.latency", true},
                                                {walkers, "walker.count"},
                                                {l1_mshrs, "l1.mshrs"},
                                                {l1_mshr_targets, "l1.mshr_targets"},
                                                {l2_mshrs, "l2.mshrs"},
                                                {l2_ports, "l2.ports"},
                                                {l1_capacity, "l1.entries"},
                                                {l2_capacity, "l2.entries"},
                                                {spine, "spine.oversubscription", true},
                                                {network_link, "scale_out.bandwidth"},
                                                {pod_uplink, "scale_out.oversubscription", true},
                                                {host_link, "host.bandwidth"}}};
  std::vector<Variation> all;
  for (const auto& [resource, key, lower] : remedies) {
    // A setting's limit may not allow the first.
    for (const double factor : {64, 8, 2}) {
      if (const std::optional<Variation> found = scaled(config, key, lower ? 1 / factor : factor, mmu)) {
        all.emplace_back(*found).resource = resource;
        break;
      }
    }
  }
  return all;
}

[[nodiscard]] inline std::vector<Variation> other_assumptions(const Config& config, const MmuModel& mmu) {
  std::vector<Variation> all;
  for (const SourcedSetting& setting : sources_of(config, nearest_preset(config))) {
    for (const double factor : {0.5, 2.0}) {
      const bool assumed = setting.origin == Origin::assumed && !setting.info.key.ends_with("seed");
      if (const std::optional<Variation> found =
              assumed ? scaled(config, setting.info.key, factor, mmu) : std::nullopt) {
        all.push_back(*found);
      }
    }
  }
  return all;
}

}  // namespace ratsim::detail
