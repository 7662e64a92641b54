#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/storage.hpp"
#include "ratsim/mmu/stats.hpp"
#include "ratsim/sim/pod_stats.hpp"
#include "ratsim/workload/demand.hpp"
#include "ratsim/workload/workload.hpp"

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

/// From the first start of a section's steps to their last completion, summed over the iterations.
struct SectionResult : Times {
  std::string name{};
  /// Payload between different GPUs.
  Bytes bytes{};

  friend bool operator==(const SectionResult&, const SectionResult&) = default;
};

/// The totals over all iterations, and each one alone.
struct RunResult : Comparison {
  Config config{};
  GpuId gpus = 0;
  std::vector<Comparison> iterations{};
  std::vector<SectionResult> sections{};
  /// The most pages that any one Link MMU is asked for.
  std::uint64_t pages = 0;
  /// The time in which any transfer between GPUs is under way, which leaves out idle time and bare compute.
  Times communication{};
  /// Empty unless `RunOptions::per_gpu` is set.
  std::vector<GpuStats> per_gpu{};

  Demand demand{};
  /// Zero unless the workload counts any.
  TokenCount tokens{};
  /// Of one Link MMU, with its receive buffers.
  std::vector<StorageArray> storage{};

  [[nodiscard]] double tokens_per_second() const { return 1e9 * tokens.tokens / to_nanoseconds(time); }
  [[nodiscard]] double ideal_tokens_per_second() const {
    return 1e9 * tokens.tokens / to_nanoseconds(ideal_time);
  }
  /// The part of the time in which a GPU of a language model is not computing.
  [[nodiscard]] double communication_share() const {
    return 1 - detail::ratio(tokens.compute.count(), time.count());
  }

  /// The sum of the sections' times, which leaves out what passes between them.
  [[nodiscard]] Times all_sections() const {
    Times total;
    for (const SectionResult& section : sections) {
      total = {total.time + section.time, total.ideal_time + section.ideal_time};
    }
    return total;
  }

  friend bool operator==(const RunResult&, const RunResult&) = default;
};

struct ReplayResult {
  Config config{};
  /// The destinations that the trace names, each with an MMU of its own.
  GpuId mmus = 0;
  /// The cycle in which the last request is done.
  Cycles last_done{};
  MmuStats stats{};
  /// Empty unless `Replayer::finish` is asked for it.
  std::vector<GpuStats> per_gpu{};
};

}  // namespace ratsim
