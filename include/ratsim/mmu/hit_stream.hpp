#pragma once

#include <cstdint>

#include "ratsim/mmu/detail/any_parts.hpp"
#include "ratsim/mmu/detail/tally.hpp"

namespace ratsim {

/// A run of hits at a station that has no miss outstanding, for a host that times them in a loop of its own.
/// Nothing can change such an L1, so its hits complete without regard to the rest of the MMU.
class HitStream {
 public:
  HitStream(detail::AnyTlb& l1, unsigned page_shift, Cycles latency, Cycles free_from, detail::Tally tally)
      : l1_(&l1),
        skips_repeats_(l1.traits().repeats_change_nothing),
        tally_(tally),
        latency_(latency),
        free_from_(free_from),
        page_shift_(page_shift) {}

  /// Whether a series of hits that is made again at once needs no lookups.
  [[nodiscard]] bool skips_repeats() const { return skips_repeats_; }

  /// A request that hits must then be accepted. A miss changes nothing, and is still to be fed.
  [[nodiscard]] bool look_up(Npa npa, TenantId tenant) {
    const PageKey page(PageNumber(npa.value() >> page_shift_), tenant);
    if (!skips_repeats_ || page != last_page_ || !last_hit_) {
      last_page_ = page;
      last_hit_ = l1_->lookup({.npa = npa, .tenant = tenant}) != nullptr;
    }
    return last_hit_;
  }

  void accept(Cycles arrival) {
    if (arrival < free_from_) [[unlikely]] {
      count_queued(tally_, arrival, free_from_, latency_);
      free_from_ += 1_cycles;
    } else {
      accept_many(1, arrival);
    }
  }

  /// For hits in different cycles, none before `free_from`.
  void accept_many(std::uint64_t count, Cycles last_arrival) {
    unqueued_ += count;
    free_from_ = last_arrival + 1_cycles;
  }

  [[nodiscard]] Cycles free_from() const { return free_from_; }
  [[nodiscard]] Cycles latency() const { return latency_; }
  [[nodiscard]] Bytes page_size() const { return Bytes(std::uint64_t{1} << page_shift_); }
  /// Of the last hit.
  [[nodiscard]] Cycles done() const { return free_from_ - 1_cycles + latency_; }
  /// The hits that did not wait. They are counted when the stream ends.
  [[nodiscard]] std::uint64_t unqueued() const { return unqueued_; }

 private:
  [[gnu::noinline]] static void count_queued(detail::Tally tally, Cycles arrival, Cycles accepted,
                                             Cycles latency) {
    tally.note_wait(arrival, accepted);
    tally.count_hits(accepted - arrival, latency, 1);
  }

  detail::AnyTlb* l1_;
  bool skips_repeats_;
  detail::Tally tally_;
  Cycles latency_;
  Cycles free_from_;
  unsigned page_shift_;
  std::uint64_t unqueued_ = 0;
  PageKey last_page_;
  bool last_hit_ = false;
};

}  // namespace ratsim
