#pragma once

#include <algorithm>
#include <cstdint>

#include "ratsim/core/address.hpp"
#include "ratsim/fabric/detail/packet_header.hpp"

namespace ratsim::detail {

/// What one station has left to send of one transfer, or of a *group*: transfers of one operation and size
/// that started together. Those share one list over all planes, so no plane needs a cursor for each of them.
///
/// The members of a plain group have one range, as in an All-to-All. Those of a *scatter* start anywhere, so
/// its `npa` counts from each one's first request in the plane. All of them reach its `end`, and some go on.
struct Cursor {
  Npa npa{};
  Npa end{};
  /// For a group, see `group_header`.
  PacketHeader header{};
  /// The members of a group; a lone transfer has none.
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  [[nodiscard]] static PacketHeader group_header(std::uint32_t group, bool scatter, Op op) {
    return {group, scatter ? 1U : 0U, op, 0};
  }

  [[nodiscard]] std::uint32_t group() const { return header.flow(); }
  [[nodiscard]] bool is_scatter() const { return last > 0 && header.peer() == 1; }
  [[nodiscard]] std::uint32_t transfers() const { return std::max(1U, last - first); }
};

}  // namespace ratsim::detail
