#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ratsim/table/detail/vectors.hpp"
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
      stamps_[slot.index()] = std::bit_cast<double>(now_ + slot.index() % most_stamped);
    } else {
      list_.make_newest(slot.index());
    }
  }

  [[nodiscard]] std::uint32_t oldest(std::uint32_t set) const {
    if (!stamped()) {
      return list_.oldest(set);
    }
    const auto oldest = std::bit_cast<std::uint64_t>(least({&stamps_[std::size_t{set} * ways_], ways_}));
    return static_cast<std::uint32_t>((oldest - std::uint64_t{set} * ways_) % most_stamped);
  }

 private:
  static constexpr std::uint32_t most_stamped = 32;

  [[nodiscard]] bool stamped() const { return ways_ <= most_stamped; }

  std::uint32_t ways_;
  // A stamp is a count with the slot in its low bits, so that the search has no branch. It is kept as the
  // double with those bits: these have the same order, and every processor finds their minimum in one
  // instruction.
  std::uint64_t now_ = std::bit_cast<std::uint64_t>(1.0);
  std::vector<double> stamps_;
  WayList list_;
};

}  // namespace ratsim::detail
