#pragma once

#include <span>

#include "ratsim/core/config.hpp"
#include "ratsim/mmu/stats.hpp"

namespace ratsim::detail {

/// `l3_hit` is left out where there is no such level.
[[nodiscard]] inline std::span<const Outcome> shown_outcomes(const MmuStats& stats, const Config& config) {
  const bool has_l3 =
      config.l3.entries > 0 || stats.outcomes[Outcome::l3_hit] + stats.merged_into[Outcome::l3_hit] > 0;
  return std::span(all_outcomes).first(all_outcomes.size() - (has_l3 ? 0 : 1));
}

}  // namespace ratsim::detail
