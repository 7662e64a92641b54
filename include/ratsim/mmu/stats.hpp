#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ratsim/core/counters.hpp"
#include "ratsim/core/histogram.hpp"
#include "ratsim/mmu/occupancy.hpp"
#include "ratsim/mmu/prefetcher.hpp"
#include "ratsim/mmu/request.hpp"

namespace ratsim {

class OutcomeCounts {
 public:
  [[nodiscard]] constexpr std::uint64_t& operator[](Outcome outcome) {
    return counts_[static_cast<std::size_t>(outcome)];
  }
  [[nodiscard]] constexpr std::uint64_t operator[](Outcome outcome) const {
    return counts_[static_cast<std::size_t>(outcome)];
  }
  [[nodiscard]] constexpr std::uint64_t total() const {
    return std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0});
  }
  [[nodiscard]] constexpr double share(Outcome outcome) const {
    return detail::ratio((*this)[outcome], total());
  }
  friend constexpr bool operator==(const OutcomeCounts&, const OutcomeCounts&) = default;

 private:
  std::array<std::uint64_t, all_outcomes.size()> counts_{};
};

/// docs/mechanisms.md defines each count.
struct PrefetchStats {
  std::uint64_t issued = 0;
  std::uint64_t timely = 0;
  std::uint64_t late = 0;
  std::uint64_t polluting = 0;
  /// These two were asked for, but not issued.
  std::uint64_t redundant = 0;
  std::uint64_t dropped = 0;

  constexpr void count(PrefetchFate fate) {
    timely += fate == PrefetchFate::timely ? 1U : 0U;
    late += fate == PrefetchFate::late ? 1U : 0U;
    polluting += fate == PrefetchFate::polluting ? 1U : 0U;
    redundant += fate == PrefetchFate::redundant ? 1U : 0U;
    dropped += fate == PrefetchFate::dropped ? 1U : 0U;
  }

  /// In a difference of snapshots it can be negative, if earlier prefetches have since been used.
  [[nodiscard]] constexpr std::int64_t unused() const {
    return static_cast<std::int64_t>(issued - timely - late - polluting);
  }
  friend constexpr bool operator==(const PrefetchStats&, const PrefetchStats&) = default;
};

/// Totals over completed requests and finished walks. Subtract a snapshot to leave out a warm-up.
struct MmuStats {
  OutcomeCounts outcomes{};
  /// The `l1_merge` requests, by the outcome of the miss that they joined.
  OutcomeCounts merged_into{};
  /// Requests that got no SPA. They are in `outcomes` too.
  std::uint64_t faults = 0;
  std::uint64_t walks = 0;
  std::uint64_t table_reads = 0;
  /// Summed over requests.
  LatencyParts parts{};
  Histogram latency{};
  /// The faults that were for want of permission.
  std::uint64_t denied = 0;
  PrefetchStats prefetches{};
  std::uint64_t guesses = 0;
  std::uint64_t wrong_guesses = 0;
  /// L2 misses that rode on another page's walk.
  std::uint64_t merged_walks = 0;
  /// L2 lookups that the range TLB answered.
  std::uint64_t range_hits = 0;
  /// What parts count under names of their own.
  Counters counters{};
  Occupancies occupancy{};

  [[nodiscard]] std::uint64_t requests() const { return outcomes.total(); }
  /// In cycles.
  [[nodiscard]] double mean_latency() const {
    return detail::ratio(static_cast<std::uint64_t>(parts.total().count()), requests());
  }

  MmuStats& operator+=(const MmuStats& other) {
    return combine(other, [](auto& mine, const auto& theirs) { mine += theirs; });
  }
  MmuStats& operator-=(const MmuStats& earlier) {
    return combine(earlier, [](auto& mine, const auto& theirs) { mine -= theirs; });
  }
  friend MmuStats operator+(MmuStats a, const MmuStats& b) { return a += b; }
  friend MmuStats operator-(MmuStats later, const MmuStats& earlier) { return later -= earlier; }
  friend bool operator==(const MmuStats&, const MmuStats&) = default;

 private:
  template <std::invocable<Cycles&, const Cycles&> Apply>
  MmuStats& combine(const MmuStats& other, Apply apply) {
    for (const Outcome outcome : all_outcomes) {
      apply(outcomes[outcome], other.outcomes[outcome]);
      apply(merged_into[outcome], other.merged_into[outcome]);
    }
    for (const auto count :
         {&MmuStats::faults, &MmuStats::walks, &MmuStats::table_reads, &MmuStats::denied, &MmuStats::guesses,
          &MmuStats::wrong_guesses, &MmuStats::merged_walks, &MmuStats::range_hits}) {
      apply(this->*count, other.*count);
    }
    for (const auto count : {&PrefetchStats::issued, &PrefetchStats::timely, &PrefetchStats::late,
                             &PrefetchStats::polluting, &PrefetchStats::redundant, &PrefetchStats::dropped}) {
      apply(prefetches.*count, other.prefetches.*count);
    }
    for (const auto& [name, part] : detail::latency_parts) {
      apply(parts.*part, other.parts.*part);
    }
    for (const auto& [name, kind] : detail::occupancies) {
      apply(occupancy.*kind, other.occupancy.*kind);
    }
    apply(latency, other.latency);
    apply(counters, other.counters);
    return *this;
  }
};

/// The counts of one GPU's Link MMU, and of each of its stations.
struct GpuStats {
  GpuId gpu = 0;
  MmuStats mmu{};
  std::vector<MmuStats> stations{};

  friend bool operator==(const GpuStats&, const GpuStats&) = default;
};

}  // namespace ratsim
