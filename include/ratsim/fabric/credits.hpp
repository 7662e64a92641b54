#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "ratsim/core/config.hpp"
#include "ratsim/fabric/detail/path.hpp"

namespace ratsim {

/// The credit loop's bandwidth-delay product: the full requests that a link carries while one of them passes
/// the switch's port, the link, an L1 hit and the port into the GPU, and its credit comes back.
[[nodiscard]] inline double credit_loop_requests(const Config& config) {
  const detail::Path path = detail::Path::of(config, detail::Link::scale_up);
  const Picoseconds hit =
      detail::checked_time("l1.latency", config.l1.latency, detail::checked_clock(config));
  return detail::ratio((2 * path.full_hold() + 2 * path.from_far_port + hit).count(),
                       path.full_hold().count());
}

/// The receive buffer that every preset assumes: twice that product, up to a power of two.
[[nodiscard]] inline std::uint32_t credits_for(const Config& config) {
  const double twice = std::min<double>(std::ceil(2 * credit_loop_requests(config)), detail::max_count);
  return std::bit_ceil(static_cast<std::uint32_t>(twice));
}

}  // namespace ratsim
