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

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/moe-inl.hpp"
#endif
