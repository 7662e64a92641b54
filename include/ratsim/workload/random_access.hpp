#pragma once

#include <cstdint>
#include <optional>

#include "ratsim/core/address.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {

/// Each GPU accesses places that are drawn evenly from the other GPUs' footprints.
struct RandomAccess {
  GpuId gpus = 16;
  /// Of one access, which starts at a multiple of this.
  Bytes size = 256_B;
  /// Of each GPU, from NPA 0.
  Bytes footprint = 1_GiB;
  /// Accesses by each GPU.
  std::uint32_t count = 4096;
  Op op = Op::store;
  /// An access waits for the one this many before it, so 1 is a pointer chase.
  std::optional<std::uint32_t> in_flight = unlimited;
  std::uint64_t seed = 1;
  TenantId tenant = 0;
};

[[nodiscard]] RATSIM_INLINE Workload random_access(const RandomAccess& shape);

[[nodiscard]] RATSIM_INLINE Generator random_generator();

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/random_access-inl.hpp"
#endif
