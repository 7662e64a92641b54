#pragma once

#include "ratsim/mmu/request.hpp"

namespace ratsim {

/// One row of a trace: a request, and the GPU that it reaches.
struct Arrival {
  Request request{};
  GpuId destination = 0;
  /// False if only the order of the requests is known. `replay` then finds each one's cycle of arrival.
  bool timed = true;

  friend constexpr bool operator==(const Arrival&, const Arrival&) = default;
};

}  // namespace ratsim
