#pragma once

#include "ratsim/core/address.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/fabric/detail/packet_header.hpp"

namespace ratsim::detail {

/// A request or a reply on its way. What all of a transfer's packets share is in its `Flow`.
struct Packet {
  Picoseconds time{};
  Npa npa{};
  PacketHeader header{};

  /// Word by word, since a wider copy of words that have just been written stalls the processor.
  void assign(Picoseconds at, const Packet& other) {
    time = at;
    npa = other.npa;
    header = other.header;
  }

  [[nodiscard]] bool before(const Packet& other) const {
    return time < other.time || (time == other.time && header.peer() < other.header.peer());
  }
};

}  // namespace ratsim::detail
