#pragma once

#include <cstdint>

#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {

/// Memory cards on the fabric, as in CCCL. They are the endpoints after the GPUs, each with its own MMU.
struct MemoryPool {
  GpuId cards = 6;
  /// Each block of data goes in this many, so that reading overlaps writing.
  std::uint32_t chunks = 4;
};

/// A collective through a memory pool, on `shape.gpus` + `pool.cards` endpoints. It has an order of its own,
/// so `shape.algorithm` does not count.
[[nodiscard]] RATSIM_INLINE Workload collective(const Collective& shape, const MemoryPool& pool);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/memory_pool-inl.hpp"
#endif
