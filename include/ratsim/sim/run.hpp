#pragma once

#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/sim/simulate.hpp"

namespace ratsim {

/// Simulates the workload with translation and without. The observer sees the run with translation.
template <MmuPolicy Policy = DefaultPolicy, RequestObserver Observer = NoObserver>
[[nodiscard]] RunResult run(const Workload& workload, const Config& config = {},
                            const RunOptions& options = {}, Observer observer = {}) {
  return run(mmu_model<Policy>(), workload, config, options, observe_each(observer));
}

template <MmuPolicy Policy>
void validate(const Config& config) {
  validate(config, mmu_model<Policy>());
}

}  // namespace ratsim
