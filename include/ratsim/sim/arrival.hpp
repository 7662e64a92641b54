#pragma once

#include "ratsim/mmu/request.hpp"

namespace ratsim {

/// One row of a trace: a request, and the GPU that it reaches.
struct Arrival {
  Request request{};
  GpuId destination = 0;

  friend constexpr bool operator==(const Arrival&, const Arrival&) = default;
};

}  // namespace ratsim
