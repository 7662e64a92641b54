#pragma once

// `run` and `validate` without the MMU's headers. sim/run.hpp adds the forms that take a policy.
#include <cstdint>
#include <functional>

#include "ratsim/core/linkage.hpp"
#include "ratsim/mmu/model.hpp"
#include "ratsim/sim/detail/scheduler/timing.hpp"
#include "ratsim/sim/observer.hpp"
#include "ratsim/sim/results.hpp"
#include "ratsim/sim/run_options.hpp"
#include "ratsim/sim/step_event.hpp"

namespace ratsim {

/// Simulates the workload with translation and without.
[[nodiscard]] RATSIM_INLINE RunResult run(const Workload& workload, const Config& config = {},
                                          const RunOptions& options = {});

/// The same on any kind of MMU. The observer sees the run with translation.
[[nodiscard]] RATSIM_INLINE RunResult run(const MmuModel& model, const Workload& workload,
                                          const Config& config, const RunOptions& options = {},
                                          const BatchObserver& observer = {});

/// Only the run with translation, so the result has no ideal times.
RATSIM_INLINE RunResult run_translated(const MmuModel& model, const Workload& workload, const Config& config,
                                       const RunOptions& options = {}, const BatchObserver& observer = {});

/// The settings with the shares of the host and the network that trial runs find quickest, as
/// `multipath.balance` has `run` do.
[[nodiscard]] RATSIM_INLINE Config balance_paths(const Workload& workload, Config config,
                                                 const MmuModel& model = stock_mmu(),
                                                 std::uint32_t threads = 1);

/// Throws ConfigError unless every setting is usable.
RATSIM_INLINE void validate(const Config& config, const MmuModel& model = stock_mmu());

namespace detail {

/// The other half of `run`, which the points of a sweep can share. `translated` is the first half.
[[nodiscard]] RATSIM_INLINE Timing ideal_times(const MmuModel& model, const Workload& workload,
                                               const RunResult& translated, RunOptions options);
RATSIM_INLINE void add_ideal_times(RunResult& result, const Timing& ideal);

}  // namespace detail
}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/sim/simulate-inl.hpp"
#endif
