#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "ratsim/table/detail/way_list.hpp"
#include "ratsim/table/replacement.hpp"

namespace ratsim::detail {

/// Which way of a set is oldest. Narrow sets use time stamps, which make a hit one store; wide ones use
/// lists, which need no search for the oldest.
class WayOrder {
 public:
  explicit WayOrder(Geometry geometry)
      : ways_(geometry.ways),
        stamps_(stamped() ? std::size_t{geometry.sets} * ways_ : 0),
        list_(stamped() ? Geometry{.sets = 0} : geometry) {}

  void make_newest(const Slot& slot) {
    if (stamped()) [[likely]] {
      now_ += most_stamped;
      stamps_[slot.index()] = now_;
    } else {
      list_.make_newest(slot.set(), slot.way());
    }
  }

  [[nodiscard]] std::uint32_t oldest(std::uint32_t set) const {
    if (!stamped()) {
      return list_.oldest(set);
    }
    // The way rides in the stamp's low bits, so that the search has no branch.
    const std::uint64_t* const stamps = &stamps_[std::size_t{set} * ways_];
    std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
    for (std::uint64_t way = 0; way < ways_; ++way) {
      least = std::min(least, stamps[way] | way);
    }
    return static_cast<std::uint32_t>(least % most_stamped);
  }

 private:
  static constexpr std::uint32_t most_stamped = 32;

  [[nodiscard]] bool stamped() const { return ways_ <= most_stamped; }

  std::uint32_t ways_;
  std::uint64_t now_ = 0;
  std::vector<std::uint64_t> stamps_;
  WayList list_;
};

}  // namespace ratsim::detail
