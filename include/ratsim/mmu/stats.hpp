#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "ratsim/core/histogram.hpp"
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
    apply(faults, other.faults);
    apply(walks, other.walks);
    apply(table_reads, other.table_reads);
    for (const auto& [name, part] : detail::latency_parts) {
      apply(parts.*part, other.parts.*part);
    }
    apply(latency, other.latency);
    return *this;
  }
};

}  // namespace ratsim
