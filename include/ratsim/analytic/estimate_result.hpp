#pragma once

#include "ratsim/core/config.hpp"
#include "ratsim/core/resource.hpp"
#include "ratsim/sim/results.hpp"

namespace ratsim {

struct Estimate : Times {
  Config config{};
  GpuId gpus = 0;
  /// Means over the translated requests.
  Picoseconds translation_latency{};
  Picoseconds round_trip{};
  /// Payload between different GPUs.
  Bytes bytes{};
  /// What decides `time`.
  Resource bottleneck = Resource::none;
  /// What causes most of `added()`.
  Resource added_by = Resource::none;

  [[nodiscard]] double translation_share() const {
    return detail::ratio(translation_latency.count(), round_trip.count());
  }
};

}  // namespace ratsim
