#pragma once

#include <concepts>
#include <cstdint>

#include "ratsim/mmu/detail/records.hpp"
#include "ratsim/mmu/layout.hpp"

namespace ratsim::detail {

/// A run of hits at a station that has no miss outstanding. Nothing can change such an L1, so its hits
/// complete without regard to the rest of the MMU. The run is counted when the stream ends.
template <std::invocable<PageKey> LookUp>
class HitStream {
 public:
  /// With `skips_repeats`, a series of hits that is made again at once changes nothing in the L1's policy.
  HitStream(LookUp look_up, bool skips_repeats, Cycles latency, Cycles free_from, const TableLayout& layout,
            MmuStats& stats)
      : look_up_(look_up),
        skips_repeats_(skips_repeats),
        stats_(&stats),
        latency_(latency),
        free_from_(free_from),
        page_shift_(layout.page_shift()) {}

  [[nodiscard]] bool skips_repeats() const { return skips_repeats_; }

  /// A request that hits must then be accepted. A miss changes nothing, and is still to be queued.
  [[nodiscard]] const Translation* look_up(Npa npa, TenantId tenant) {
    const PageKey page(PageNumber(npa.value() >> page_shift_), tenant);
    if (!skips_repeats_ || page != last_page_ || last_ == nullptr) {
      last_page_ = page;
      last_ = look_up_(page);
    }
    return last_;
  }

  void accept(Cycles arrival) {
    if (arrival < free_from_) [[unlikely]] {
      count_queued_hit(*stats_, free_from_ - arrival, latency_);
      free_from_ += 1_cycles;
    } else {
      ++unqueued_;
      free_from_ = arrival + 1_cycles;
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
  [[nodiscard]] Cycles accepted() const { return free_from_ - 1_cycles; }
  [[nodiscard]] Cycles done() const { return accepted() + latency_; }

  /// Returns the first cycle in which the station can accept again.
  [[nodiscard]] Cycles end() const {
    count_hits(*stats_, {}, latency_, unqueued_);
    return free_from_;
  }

 private:
  LookUp look_up_;
  bool skips_repeats_;
  MmuStats* stats_;
  Cycles latency_;
  Cycles free_from_;
  unsigned page_shift_;
  std::uint64_t unqueued_ = 0;
  PageKey last_page_;
  const Translation* last_ = nullptr;
};

}  // namespace ratsim::detail
