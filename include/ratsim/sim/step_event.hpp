#pragma once

#include <cstdint>

#include "ratsim/workload/workload.hpp"

namespace ratsim {

/// A step of a pod's work has been delivered, or is complete.
struct StepEvent {
  /// The host's own.
  std::uint64_t id = 0;
  Milestone milestone = Milestone::complete;
  Picoseconds time{};
  /// How many of its requests got no SPA.
  std::uint64_t faults = 0;
  /// When all that it waited for had happened.
  Picoseconds started{};

  friend constexpr bool operator==(const StepEvent&, const StepEvent&) = default;
};

}  // namespace ratsim
