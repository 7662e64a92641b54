#pragma once

#include "ratsim/analytic/estimate_result.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/workload_spec.hpp"

namespace ratsim {

/// Refuses a workload that has no closed form.
[[nodiscard]] RATSIM_INLINE Estimate estimate_by_name(const WorkloadSpec& spec, const Config& config);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/analytic/estimate_by_name-inl.hpp"
#endif
