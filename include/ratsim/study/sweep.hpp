#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <utility>

#include "ratsim/core/cores.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/io/generate.hpp"
#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/mmu/model.hpp"
#include "ratsim/mmu/policy.hpp"
#include "ratsim/study/progress.hpp"
#include "ratsim/study/shard.hpp"
#include "ratsim/study/sweep_plan.hpp"
#include "ratsim/study/sweep_result.hpp"

namespace ratsim {

struct SweepOptions {
  /// Keeps each point as it ends, and gives back those that an earlier call finished.
  std::optional<std::filesystem::path> folder{};
  Shard shard{};
  /// Runs the folder's failed points again.
  bool retry_failed = false;
  std::uint32_t threads = all_cores();
  WorkloadFactory workloads{};
  /// Is called from the calling thread. It may throw to abandon the sweep.
  std::function<void(const Progress&)> on_progress{};
  MmuModel mmu = stock_mmu();
};

/// Answers every point. One that fails is recorded, and the rest go on. The result is the same for any
/// number of threads, shards and interruptions.
[[nodiscard]] RATSIM_INLINE SweepResult sweep(Sweep plan, const SweepOptions& options = {});

template <MmuPolicy Policy>
[[nodiscard]] SweepResult sweep(Sweep plan, SweepOptions options = {}) {
  options.mmu = mmu_model<Policy>();
  return sweep(std::move(plan), options);
}

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/sweep-inl.hpp"
#endif
