#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <utility>
#include <vector>

#include "ratsim/core/units.hpp"

namespace ratsim::detail {

/// A cycle for each L1, side by side, so that a call of the MMU touches only those that have work.
class L1Schedule {
 public:
  explicit L1Schedule(std::uint32_t l1s) : cycles_(l1s, never<Cycles>) {}

  [[nodiscard]] Cycles operator[](std::uint32_t l1) const { return cycles_[l1]; }
  void set(std::uint32_t l1, Cycles cycle) {
    exact_ = exact_ && (cycles_[l1] > first_ || cycle <= first_);
    cycles_[l1] = cycle;
    first_ = earlier(first_, cycle);
  }
  void bring_forward(std::uint32_t l1, Cycles cycle) {
    cycles_[l1] = earlier(cycles_[l1], cycle);
    first_ = earlier(first_, cycle);
  }

  [[nodiscard]] Cycles first() {
    if (!std::exchange(exact_, true)) {
      first_ = first_of_all();
    }
    return first_;
  }

  /// Lowest first. They are picked by arithmetic, as a branch for each could not be predicted.
  template <std::invocable<std::uint32_t> Visit>
  [[gnu::always_inline]] void for_each_before(Cycles end, Visit&& visit) const {
    const auto size = first_ < end ? static_cast<std::uint32_t>(cycles_.size()) : 0;
    for (std::uint32_t first = 0; first < size; first += 64) {
      std::uint64_t due = 0;
#pragma GCC unroll 4
      for (std::uint32_t at = std::min(size, first + 64); at > first; --at) {
        due = 2 * due + (ticks(cycles_[at - 1]) < ticks(end) ? 1 : 0);
      }
      for (; due != 0; due &= due - 1) {
        visit(first + static_cast<std::uint32_t>(std::countr_zero(due)));
      }
    }
  }

 private:
  [[nodiscard]] Cycles first_of_all() const {
    Cycles even = never<Cycles>;
    Cycles odd = cycles_.back();
    // Two chains, so that each comparison need not wait for the last.
    for (std::size_t at = 0; at + 1 < cycles_.size(); at += 2) {
      even = earlier(even, cycles_[at]);
      odd = earlier(odd, cycles_[at + 1]);
    }
    return earlier(even, odd);
  }

  std::vector<Cycles> cycles_;
  /// None is earlier.
  Cycles first_ = never<Cycles>;
  bool exact_ = true;
};

}  // namespace ratsim::detail
