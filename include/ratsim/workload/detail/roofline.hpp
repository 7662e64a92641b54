#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"

namespace ratsim::detail {

/// A kernel takes as long as its operations or its memory traffic, whichever is longer.
class Roofline {
 public:
  explicit Roofline(const Config& config)
      : operations_(checked_ratio("gpu.tflops", config.gpu.tflops, Ratio(0.001), Ratio(1e6)).value() *
                    efficiency("gpu.compute_efficiency", config.gpu.compute_efficiency)),
        bytes_(
            static_cast<double>(checked_rate("gpu.memory_bandwidth", config.gpu.memory_bandwidth).count()) /
            8e12 * efficiency("gpu.memory_efficiency", config.gpu.memory_efficiency)) {}

  /// The operations are at 16 bits.
  [[nodiscard]] Picoseconds time(double operations, double bytes) const {
    return Picoseconds(std::llround(std::min(1e17, std::max(operations / operations_, bytes / bytes_))));
  }

 private:
  [[nodiscard]] static double efficiency(std::string_view key, Ratio value) {
    return checked_ratio(key, value, Ratio(0.01), Ratio(1)).value();
  }

  // In a picosecond.
  double operations_;
  double bytes_;
};

}  // namespace ratsim::detail
