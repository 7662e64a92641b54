#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/cores.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/resource.hpp"
#include "ratsim/io/generate.hpp"
#include "ratsim/mmu/model.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/study/interval.hpp"
#include "ratsim/study/progress.hpp"
#include "ratsim/study/run_options.hpp"
#include "ratsim/study/sweep_plan.hpp"
#include "ratsim/study/variation.hpp"

// One experiment over its seeds, and what it depends on. docs/answers.md has the rules.
namespace ratsim {

struct Answer {
  /// One for each seed.
  std::vector<RunResult> runs{};
  /// Each resource made ample, the greatest saving of time first.
  std::vector<Variation> ample{};
  /// Each assumed setting halved and doubled, the greatest change of the added time first.
  std::vector<Variation> assumptions{};
  /// What the two rankings lack, as this workload or pod refuses it.
  std::vector<RefusedVariation> refused{};

  [[nodiscard]] RATSIM_INLINE Interval slowdown() const;
  [[nodiscard]] RATSIM_INLINE Interval added_ns() const;
};

struct AnswerOptions {
  /// Fills `ample` and `assumptions`, which takes about 80 times as long.
  bool explain = false;
  std::uint32_t threads = all_cores();
  WorkloadFactory workloads{};
  /// Is called from the calling thread. It may throw to abandon the work.
  std::function<void(const Progress&)> on_progress{};
  MmuModel mmu = stock_mmu();
};

/// `first` is the run of the first seed, if the caller has made it already.
[[nodiscard]] RATSIM_INLINE Answer answer(const Experiment& experiment, const AnswerOptions& options = {},
                                          std::optional<RunResult> first = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/answer-inl.hpp"
#endif
