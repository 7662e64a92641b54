#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ratsim/core/detail/mix.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim::detail {

/// Seeded draws that are the same with every compiler.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(mix(seed)) {}

  [[nodiscard]] std::uint64_t below(std::uint64_t limit) {
    return static_cast<std::uint64_t>((Wide{mix(state_++)} * limit) >> 64U);
  }

  void skip(std::uint64_t draws) { state_ += draws; }

  /// Swaps one of the items from `at` on into that place, and returns it.
  template <std::copyable T>
  T draw(std::vector<T>& items, std::size_t at) {
    std::swap(items[at], items[at + below(items.size() - at)]);
    return items[at];
  }

 private:
  std::uint64_t state_;
};

}  // namespace ratsim::detail
