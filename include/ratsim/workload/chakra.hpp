#pragma once

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/chakra/options.hpp"
#include "ratsim/workload/chakra/trace.hpp"
#include "ratsim/workload/imported.hpp"

namespace ratsim::chakra {

/// The graph of the whole step, compute included. Buffers are aligned to the settings' page size.
[[nodiscard]] RATSIM_INLINE Imported to_workload(const Trace& trace, const Options& options = {},
                                                 const Config& config = {});

}  // namespace ratsim::chakra

#ifndef RATSIM_COMPILED
#include "ratsim/workload/chakra-inl.hpp"
#endif
