#pragma once

#include <span>

#include "ratsim/core/linkage.hpp"

namespace ratsim {

/// A mean over seeds, with half the width of its 95% confidence interval.
struct Interval {
  double mean = 0;
  double margin = 0;

  [[nodiscard]] double low() const { return mean - margin; }
  [[nodiscard]] double high() const { return mean + margin; }
  [[nodiscard]] bool holds(double value) const { return low() <= value && value <= high(); }
  friend bool operator==(const Interval&, const Interval&) = default;
};

/// By Student's t. One sample has no margin.
[[nodiscard]] RATSIM_INLINE Interval interval_of(std::span<const double> samples);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/interval-inl.hpp"
#endif
