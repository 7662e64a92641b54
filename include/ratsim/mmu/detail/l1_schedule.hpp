#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "ratsim/core/units.hpp"
#include "ratsim/table/detail/vectors.hpp"

namespace ratsim::detail {

/// A cycle for each L1, side by side, so that a call of the MMU touches only those that have work.
class L1Schedule {
 public:
  explicit L1Schedule(std::uint32_t l1s)
      : keys_((l1s + ValueRow::extent - 1) / ValueRow::extent * ValueRow::extent, key_of(never<Cycles>)) {}

  [[nodiscard]] Cycles operator[](std::uint32_t l1) const { return cycle_of(keys_[l1]); }
  [[nodiscard]] Cycles first() const { return cycle_of(least(keys_)); }

  void set(std::uint32_t l1, Cycles cycle) { keys_[l1] = key_of(cycle); }
  void bring_forward(std::uint32_t l1, Cycles cycle) { keys_[l1] = std::min(keys_[l1], key_of(cycle)); }

  /// Lowest first. They are picked by arithmetic, as a branch for each could not be predicted.
  template <std::invocable<std::uint32_t> Visit>
  [[gnu::always_inline]] void for_each_before(Cycles end, Visit&& visit) const {
    for (std::uint32_t first = 0; first < keys_.size(); first += ValueRow::extent) {
      const ValueRow row(&keys_[first], ValueRow::extent);
      for (std::uint32_t due = below(row, key_of(end)); due != 0; due &= due - 1) {
        visit(first + static_cast<std::uint32_t>(std::countr_zero(due)));
      }
    }
  }

 private:
  // Counted from the least normal double, the bits of cycles are doubles of the same order, which processors
  // compare several at a time. That holds from cycle 0 to nearly twice `never`.
  static constexpr auto origin = std::bit_cast<std::uint64_t>(std::numeric_limits<double>::min());

  [[nodiscard]] static double key_of(Cycles cycle) { return std::bit_cast<double>(origin + ticks(cycle)); }
  [[nodiscard]] static Cycles cycle_of(double key) {
    return Cycles(std::bit_cast<std::uint64_t>(key) - origin);
  }

  std::vector<double> keys_;
};

}  // namespace ratsim::detail
