#pragma once

#include <cstdint>

#include "ratsim/core/address.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim {

/// Why an address is translated. An `l2_prefetch` needs no answer, and is a `prefetch` below the L2.
enum class Cause : std::uint8_t { demand, prefetch, l2_prefetch };

/// What a part of the MMU knows of the request that it works for. A fill carries the request that missed
/// first, and the cycle of the fill.
struct Access {
  Npa npa{};
  Cycles cycle{};
  GpuId source = 0;
  StationId station = 0;
  TenantId tenant = 0;
  Op op = Op::store;
  Cause cause = Cause::demand;
};

}  // namespace ratsim
