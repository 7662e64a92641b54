#pragma once

#include <cstdint>
#include <map>

#include "ratsim/core/resource.hpp"

namespace ratsim {

/// What a workload asks of a pod. It is counted without simulating.
struct Demand {
  /// On all paths.
  double requests = 0;
  /// Pages that a Link MMU is asked for and never was before, summed over the GPUs.
  std::uint64_t new_pages = 0;
  /// How long the busiest one of each resource is needed if nothing misses. For `latency`, it is the longest
  /// chain of round trips.
  std::map<Resource, double> busy_ns{};

  Demand& operator+=(const Demand& other) {
    requests += other.requests;
    new_pages += other.new_pages;
    for (const auto& [resource, time] : other.busy_ns) {
      busy_ns[resource] += time;
    }
    return *this;
  }
  friend bool operator==(const Demand&, const Demand&) = default;
};

}  // namespace ratsim
