#pragma once

#include <cstdint>

#include "ratsim/mmu/detail/queue_gauge.hpp"
#include "ratsim/mmu/stats.hpp"

// Where a latency went, and the counts that follow from that.
namespace ratsim::detail {

/// What the requests of one MSHR need to know of its fill.
struct Fetch {
  /// `never` until the station has taken the fill.
  Cycles due = never<Cycles>;
  Cycles lookup_start{};
  Cycles lookup_end{};
  Cycles walk_start{};
  Cycles walk_end{};
  /// From an NPA to its SPA; it may wrap.
  Bytes offset{};
  Cycles opened{};
  TenantId tenant = 0;
  Outcome outcome = Outcome::l1_hit;
  bool faulted = false;
  bool answered = false;
};

/// Of a request that waited for `fill`.
[[nodiscard, gnu::always_inline]] inline LatencyParts parts_of(Cycles arrival, Cycles accepted,
                                                               Cycles l1_latency, const Fetch& fill,
                                                               Cycles done) {
  Cycles reached = accepted + l1_latency;
  const auto wait_until = [&reached](Cycles moment) {
    const Cycles wait = later(moment, reached) - reached;
    reached += wait;
    return wait;
  };
  return {.input_queue = accepted - arrival,
          .l1 = l1_latency,
          .l2_queue = wait_until(fill.lookup_start),
          .l2 = wait_until(fill.lookup_end),
          .walker_queue = wait_until(fill.walk_start),
          .walk = wait_until(fill.walk_end),
          .drain = wait_until(done)};
}

/// Counts a station's requests. The histogram is large, so all stations share one.
struct Tally {
  MmuStats* stats;
  Histogram* latency;
  QueueGauge* input;

  /// For a request that is accepted later than it arrived.
  [[gnu::noinline]] void note_wait(Cycles arrival, Cycles accepted) const {
    input->served(arrival, accepted, stats->occupancy.input_queue);
  }

  void count_hits(Cycles queued, Cycles l1_latency, std::uint64_t hits) const {
    stats->outcomes[Outcome::l1_hit] += hits;
    stats->parts.input_queue += queued * hits;
    stats->parts.l1 += l1_latency * hits;
    latency->add(queued + l1_latency, hits);
  }

  [[gnu::always_inline]] void count(Outcome outcome, Outcome waited_for, const LatencyParts& parts) const {
    ++stats->outcomes[outcome];
    stats->merged_into[waited_for] += outcome == Outcome::l1_merge ? 1U : 0U;
    stats->parts += parts;
    latency->add(parts.total());
  }
};

}  // namespace ratsim::detail
