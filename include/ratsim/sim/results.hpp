#pragma once

#include <cstdint>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/mmu/stats.hpp"
#include "ratsim/sim/pod_stats.hpp"

namespace ratsim {

/// How long the same work takes with translation and without.
struct Times {
  Picoseconds time{};
  Picoseconds ideal_time{};

  [[nodiscard]] Picoseconds added() const { return time - ideal_time; }
  /// 1 for a run that takes no time.
  [[nodiscard]] double slowdown() const {
    return time == ideal_time ? 1.0 : detail::ratio(time.count(), ideal_time.count());
  }
  friend bool operator==(const Times&, const Times&) = default;
};

struct Comparison : Times {
  /// Of the run with translation.
  PodStats stats{};

  [[nodiscard]] double translation_share() const { return stats.translation_share(); }
  friend bool operator==(const Comparison&, const Comparison&) = default;
};

/// The totals over all iterations, and each one alone.
struct RunResult : Comparison {
  Config config{};
  GpuId gpus = 0;
  std::vector<Comparison> iterations{};
  friend bool operator==(const RunResult&, const RunResult&) = default;
};

struct ReplayResult {
  Config config{};
  /// The destinations that the trace names, each with an MMU of its own.
  GpuId mmus = 0;
  /// The cycle in which the last request is done.
  Cycles last_done{};
  MmuStats stats{};
};

}  // namespace ratsim
