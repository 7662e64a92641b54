#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ratsim/core/units.hpp"

// The ways in which NCCL 2.30 moves data over one connection.
namespace ratsim::nccl::detail {

/// LL and LL128 carry a flag in every line of data. Simple writes one after its data.
enum class Protocol : std::uint8_t { ll, ll128, simple };

inline constexpr std::array<Protocol, 3> all_protocols = {Protocol::ll, Protocol::ll128, Protocol::simple};

/// A connection has this many slots for each protocol, and uses them in turn.
inline constexpr std::uint64_t slots = 8;
/// What a connection takes on its receiver, with Simple's flag at the start, and on its sender for credits.
inline constexpr Bytes receiver_block = 10_MiB;
inline constexpr Bytes sender_block = 2_MiB;
inline constexpr Bytes flag_size = 8_B;

struct SlotLayout {
  /// Of the first slot, in the receiver's block.
  Bytes offset;
  Bytes slot;
  /// A line on the wire, and the payload in it.
  Bytes line;
  Bytes line_payload;

  [[nodiscard]] constexpr Bytes slot_payload() const { return line_payload * (slot / line); }
  [[nodiscard]] constexpr Bytes on_wire(Bytes payload) const {
    return line * ((payload + line_payload - 1_B) / line_payload);
  }
};

[[nodiscard]] constexpr SlotLayout layout_of(Protocol protocol) {
  constexpr std::array<SlotLayout, 3> layouts = {{{4_KiB, 64_KiB, 16_B, 8_B},
                                                  {4_KiB + 64_KiB * slots, 600_KiB, 128_B, 120_B},
                                                  {4_KiB + 664_KiB * slots, 512_KiB, 1_B, 1_B}}};
  return layouts.at(static_cast<std::size_t>(protocol));
}

}  // namespace ratsim::nccl::detail
