#pragma once

#include <cstdint>

#include "ratsim/core/address.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim::detail {

/// A request or a reply on its way. What all of a transfer's packets share is in its `Flow`.
struct Packet {
  Picoseconds time{};
  Npa npa{};
  std::uint32_t flow = 0;
  std::uint16_t sender = 0;
  std::uint16_t bytes = 0;

  [[nodiscard]] bool before(const Packet& other) const {
    return time < other.time || (time == other.time && sender < other.sender);
  }
};

/// A packet that has yet to pass its sender's port.
struct Outgoing {
  Packet packet{};
  std::uint16_t receiver = 0;
  Op op = Op::store;
};

}  // namespace ratsim::detail
