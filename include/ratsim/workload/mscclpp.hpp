#pragma once

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/imported.hpp"
#include "ratsim/workload/mscclpp/plan.hpp"

namespace ratsim::mscclpp {

struct Options {
  /// The larger of one GPU's input and output buffers.
  Bytes size = 1_MiB;
  TenantId tenant = 0;
};

/// The transfer graph of a plan at one size. Buffers are aligned to the settings' page size.
/// A refusal begins with the plan's file.
[[nodiscard]] RATSIM_INLINE Imported to_workload(const Plan& plan, const Options& options = {},
                                                 const Config& config = {});

}  // namespace ratsim::mscclpp

#ifndef RATSIM_COMPILED
#include "ratsim/workload/mscclpp-inl.hpp"
#endif
