#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "ratsim/core/error.hpp"
#include "ratsim/core/settings.hpp"

namespace ratsim::detail::analytic {

/// Refuses a setting that the closed form does not cover. The collective's tenant writes within `used`.
inline void check_estimable(const Config& config, const Mapping& used) {
  const auto refuse = [](std::string_view key, std::string_view what) {
    throw ConfigError(key, fmt::format("the estimate does not cover {}; simulate instead", what));
  };
  if (Clock(config.mmu.clock).time(config.gpu.start_skew) > 0_ps) {
    refuse("gpu.start_skew", "GPUs that start at different times");
  }
  if (config.cost.sized_latencies) {
    refuse("cost.sized_latencies", "latencies that follow size");
  }
  if (config.multipath.balance) {
    refuse("multipath.balance", "shares that are found by trial runs");
  }
  const auto holds_all = [&](const Mapping& range) {
    return range.tenant == used.tenant && range.npa <= used.npa &&
           used.npa + used.bytes <= range.npa + range.bytes;
  };
  if (config.range.entries > 0 && std::ranges::none_of(config.mmu.map, holds_all)) {
    refuse("range.entries", "a range TLB unless one range of mmu.map holds the whole collective");
  }
  constexpr std::array<std::string_view, 11> covered = {
      "gpu.",          "cost.", "pod.",       "fabric.", "spine.", "scale_out.",
      "scale_across.", "host.", "multipath.", "range.",  "nccl."};
  for (const SettingInfo& info : differences(Config{}, config)) {
    // A collective writes no address twice, so keeping each in order costs nothing.
    if (info.key == "mmu.ordering" && config.mmu.ordering == Ordering::none) {
      continue;
    }
    if (info.extension &&
        std::ranges::none_of(covered, [&](std::string_view group) { return info.key.starts_with(group); })) {
      refuse(info.key, "mechanisms beyond the paper's");
    } else if (info.key == "mmu.strict") {
      refuse(info.key, "faults");
    } else if (info.key.ends_with(".policy")) {
      refuse(info.key, "policies other than lru");
    }
  }
}

}  // namespace ratsim::detail::analytic
