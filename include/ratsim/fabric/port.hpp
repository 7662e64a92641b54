#pragma once

#include "ratsim/core/units.hpp"

namespace ratsim {

/// A first-in first-out server.
class Port {
 public:
  /// Returns when the packet leaves. Packets are served in the order of the calls.
  constexpr Picoseconds pass(Picoseconds arrival, Picoseconds hold) {
    free_ = detail::later(arrival, free_) + hold;
    return free_;
  }

  [[nodiscard]] constexpr Picoseconds free_at() const { return free_; }

 private:
  Picoseconds free_{};
};

}  // namespace ratsim
