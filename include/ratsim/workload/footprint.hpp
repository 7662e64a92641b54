#pragma once

#include <cstdint>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {

/// For each GPU, how many different pages of `mmu.page_size` its Link MMU is asked for.
[[nodiscard]] RATSIM_INLINE std::vector<std::uint64_t> pages_touched(const Workload& workload,
                                                                     const Config& config = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/footprint-inl.hpp"
#endif
