#pragma once

#include <vector>

#include "ratsim/core/address.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] RATSIM_INLINE std::vector<Group> checked_groups(const Collective& shape, GpuId gpus);

[[nodiscard]] RATSIM_INLINE Npa scratch_of(const Collective& shape, const Config& config);

}  // namespace detail

/// Adds a collective to a workload, whose number of GPUs then counts in place of `shape.gpus`. Each GPU
/// begins after its part of `after`, and the result says when it has ended.
RATSIM_INLINE Frontier add_collective(Workload& workload, const Collective& shape, const Config& config = {},
                                      Frontier after = {});

[[nodiscard]] RATSIM_INLINE Workload collective(const Collective& shape, const Config& config = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/collective-inl.hpp"
#endif
