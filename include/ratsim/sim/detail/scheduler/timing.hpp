#pragma once

#include <vector>

#include "ratsim/sim/results.hpp"

namespace ratsim::detail {

/// What one pod took.
struct Timing {
  /// Each one's `time` and `stats`.
  std::vector<Comparison> iterations{};
  std::vector<Picoseconds> sections{};
  Picoseconds communication{};
  PodStats stats{};
  std::vector<GpuStats> per_gpu{};
};

}  // namespace ratsim::detail
