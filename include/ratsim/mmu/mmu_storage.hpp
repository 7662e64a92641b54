#pragma once

#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/storage.hpp"
#include "ratsim/mmu/model.hpp"

namespace ratsim {

/// Every array of one Link MMU, with its receive buffers. With unlimited credits, those hold all that the
/// others of `gpus` can have in flight.
[[nodiscard]] RATSIM_INLINE std::vector<StorageArray> storage_of(const Config& config, GpuId gpus,
                                                                 const MmuModel& model = stock_mmu());

/// With `cost.sized_latencies` carried out: each TLB's latency times its access time, over the access time of
/// that TLB in the `paper` preset, or for an L3 of its L2.
[[nodiscard]] RATSIM_INLINE Config with_sized_latencies(Config config);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/mmu/mmu_storage-inl.hpp"
#endif
