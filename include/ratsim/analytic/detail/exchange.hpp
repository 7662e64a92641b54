#pragma once

#include "ratsim/core/units.hpp"

namespace ratsim::detail {

/// All that the closed form needs to know of a regular collective: the busiest GPU writes one chunk to each
/// of its peers, all at once, and each of them writes one to it.
struct Exchange {
  GpuId remote_peers = 0;
  GpuId node_peers = 0;
  Bytes chunk{};
  /// Whether every chunk starts at a multiple of `stride`.
  bool uniform = true;
  /// From one source's chunk to the next in the destination's buffer.
  Bytes stride{};
  Bytes local_copy{};
};

}  // namespace ratsim::detail
