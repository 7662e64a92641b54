#pragma once

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/moe_shape.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {

/// Dispatch, experts and combine for each layer of each step. Each call is a section.
[[nodiscard]] RATSIM_INLINE Workload moe(const Moe& asked, const Config& config = {});

[[nodiscard]] RATSIM_INLINE Generator moe_generator();

namespace detail {

/// With the experts that the routing shows, and its number of layers filled in.
[[nodiscard]] RATSIM_INLINE Moe checked_moe(Moe shape);

/// The model, the routing and the layout. With `limited`, the model's own limit on nodes is the default.
RATSIM_INLINE void read_experts(OptionReader& options, const Recordings& files, bool limited, Moe& shape);

}  // namespace detail

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/moe-inl.hpp"
#endif
