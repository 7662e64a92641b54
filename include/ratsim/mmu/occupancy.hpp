#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "ratsim/core/units.hpp"

namespace ratsim {

/// How full one kind of queue or pool has been, looked at after each cycle.
struct Occupancy {
  /// Of the fullest one. A difference of snapshots keeps the later peak.
  std::uint64_t peak = 0;
  /// Summed over all of them. Divide it by their number and by the cycles for a mean.
  std::uint64_t entry_cycles = 0;

  constexpr void reach(std::uint64_t entries) { peak = std::max(peak, entries); }
  constexpr void hold(Cycles from, Cycles until) { entry_cycles += detail::ticks(until - from); }

  constexpr Occupancy& operator+=(const Occupancy& other) {
    return *this = {std::max(peak, other.peak), entry_cycles + other.entry_cycles};
  }
  constexpr Occupancy& operator-=(const Occupancy& earlier) {
    entry_cycles -= earlier.entry_cycles;
    return *this;
  }
  friend constexpr bool operator==(const Occupancy&, const Occupancy&) = default;
};

/// A queue counts those that are ready and not yet served.
struct Occupancies {
  /// Of each station.
  Occupancy input_queue{};
  /// Of each L1.
  Occupancy l1_mshrs{};
  /// Of each bank.
  Occupancy l2_queue{};
  Occupancy l2_mshrs{};
  Occupancy walker_queue{};
  Occupancy walkers{};

  friend constexpr bool operator==(const Occupancies&, const Occupancies&) = default;
};

namespace detail {

inline constexpr std::array<std::pair<std::string_view, Occupancy Occupancies::*>, 6> occupancies = {{
    {"input_queue", &Occupancies::input_queue},
    {"l1_mshrs", &Occupancies::l1_mshrs},
    {"l2_queue", &Occupancies::l2_queue},
    {"l2_mshrs", &Occupancies::l2_mshrs},
    {"walker_queue", &Occupancies::walker_queue},
    {"walkers", &Occupancies::walkers},
}};

}  // namespace detail
}  // namespace ratsim
