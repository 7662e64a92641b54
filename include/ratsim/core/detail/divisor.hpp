#pragma once

#include <bit>
#include <cstdint>

#include "ratsim/core/units.hpp"

namespace ratsim::detail {

/// Exact division by a run-time constant with one multiplication, for dividends below 2^63.
class Divisor {
 public:
  explicit constexpr Divisor(std::uint64_t value)
      : value_(value),
        shift_(static_cast<unsigned>(64 - std::countl_zero(value - 1))),
        // Rounding 2^(63 + shift) / value up errs by under 2^shift, which 63 bits cannot magnify to a unit.
        reciprocal_(static_cast<std::uint64_t>(((Wide{1} << (63 + shift_)) + value - 1) / value)) {}

  [[nodiscard]] constexpr std::uint64_t value() const { return value_; }
  [[nodiscard]] constexpr std::uint64_t divide(std::uint64_t dividend) const {
    return static_cast<std::uint64_t>((Wide{dividend << 1U} * reciprocal_) >> 64U) >> shift_;
  }
  [[nodiscard]] constexpr std::uint64_t remainder(std::uint64_t dividend) const {
    return dividend - divide(dividend) * value_;
  }

 private:
  std::uint64_t value_;
  unsigned shift_;
  std::uint64_t reciprocal_;
};

}  // namespace ratsim::detail
