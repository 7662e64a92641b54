#pragma once

#include "ratsim/analytic/estimate_result.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/collective_shape.hpp"

namespace ratsim {

/// What `run(alltoall(shape), config)` would give, in closed form. Throws InputError where the form does not
/// hold, which is a ConfigError if one setting is the cause.
[[nodiscard]] RATSIM_INLINE Estimate estimate(const AllToAll& shape, const Config& config = {});

/// The same for `collective(shape, config)`: its slowest group. A broadcast by ring and the hierarchical
/// algorithm are not covered.
[[nodiscard]] RATSIM_INLINE Estimate estimate(const Collective& shape, const Config& config = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/analytic/estimate-inl.hpp"
#endif
