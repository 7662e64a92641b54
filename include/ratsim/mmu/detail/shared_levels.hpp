#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mmu/detail/messages.hpp"
#include "ratsim/mmu/mshr.hpp"
#include "ratsim/mmu/page_table.hpp"
#include "ratsim/mmu/policy.hpp"
#include "ratsim/mmu/stats.hpp"
#include "ratsim/mmu/tlb.hpp"
#include "ratsim/mmu/walker.hpp"

namespace ratsim::detail {

template <class T>
concept AnswerSink = std::invocable<T&, StationId, const Answer&>;

/// The L2, its MSHRs, the walkers and the page table: steps 1, 3 and 4 of a cycle.
template <MmuPolicy Policy>
class SharedLevels {
 public:
  explicit SharedLevels(const Config& config)
      : page_table_(config),
        l2_(l2_spec(config)),
        mshrs_({.registers = checked_count("l2.mshrs", config.l2.mshrs)}),
        walker_(config),
        latency_(checked_nonzero_cycles("l2.latency", config.l2.latency, checked_clock(config))),
        ports_(checked_count("l2.ports", config.l2.ports)) {}

  [[nodiscard]] PageTable<typename Policy::Frames>& page_table() { return page_table_; }
  [[nodiscard]] const PageTable<typename Policy::Frames>& page_table() const { return page_table_; }

  /// Misses that are ready in the same cycle must come lowest station first.
  void queue(const Miss& miss) {
    misses_.insert_sorted(miss, [](const Miss& a, const Miss& b) { return a.ready < b.ready; });
  }

  [[nodiscard]] Cycles next_event() const {
    const Cycles lookup =
        misses_.empty() || blocked_ ? never<Cycles> : std::max(misses_.front().ready, next_cycle_);
    return std::min(lookup, walker_.next_event().value_or(never<Cycles>));
  }

  /// Every answer that is due by `last` has been given when this returns.
  template <AnswerSink Sink>
  void run_through(Cycles last, MmuStats& stats, Sink&& answer) {
    for (Cycles now = next_event(); now <= last; now = next_event()) {
      walker_.step(now, [&](const FinishedWalk& walk) { finish(walk, stats, answer); });
      for (std::uint32_t port = 0;
           port < ports_ && !blocked_ && !misses_.empty() && misses_.front().ready <= now; ++port) {
        look_up(now, answer);
      }
      next_cycle_ = now + 1_cycles;
    }
  }

 private:
  struct Lookup {
    Cycles cycle{};
    std::uint64_t order = 0;
    StationId station = 0;
  };

  [[nodiscard]] Answer answer_to(const Lookup& lookup, PageKey page,
                                 const std::optional<Translation>& found) const {
    return {.due = lookup.cycle + latency_,
            .lookup_order = lookup.order,
            .page = page,
            .translation = found,
            .lookup_start = lookup.cycle,
            .lookup_end = lookup.cycle + latency_};
  }

  template <AnswerSink Sink>
  void look_up(Cycles now, Sink& answer) {
    const Miss miss = misses_.front();
    const Lookup lookup{.cycle = now, .order = lookups_++, .station = miss.station};
    if (const Translation* found = l2_.lookup(miss.page)) {
      answer(miss.station, answer_to(lookup, miss.page, *found));
    } else if (const MshrResult result = mshrs_.hold(miss.page, lookup); result == MshrResult::opened) {
      walker_.request({.npa = Npa{} + page_table_.layout().page_size() * miss.page.page().count(),
                       .tenant = miss.page.tenant(),
                       .source = miss.source,
                       .ready = now + latency_});
    } else if (result != MshrResult::merged) {
      blocked_ = true;
      return;
    }
    misses_.pop();
  }

  template <AnswerSink Sink>
  void finish(const FinishedWalk& walk, MmuStats& stats, Sink& answer) {
    ++stats.walks;
    stats.table_reads += walk.reads;
    const PageKey page = page_table_.layout().page_of(walk.request.npa, walk.request.tenant);
    const std::optional<Translation> found = page_table_.translate(walk.request.npa, walk.request.tenant);
    if (found) {
      l2_.fill(page, *found);
    }
    Outcome outcome = Outcome::walk;
    for (auto waiters = mshrs_.release(page); !waiters.empty(); mshrs_.pop(waiters)) {
      const Lookup& lookup = mshrs_.front(waiters);
      Answer reply = answer_to(lookup, page, found);
      reply.due = std::max(reply.due, walk.finished);
      reply.outcome = std::exchange(outcome, Outcome::l2_merge);
      reply.walk_start = walk.started;
      reply.walk_end = walk.finished;
      answer(lookup.station, reply);
    }
    blocked_ = false;
  }

  PageTable<typename Policy::Frames> page_table_;
  Tlb<typename Policy::L2Replacement, typename Policy::L2Index> l2_;
  Mshr<Lookup> mshrs_;
  Walker<PageWalkCache<typename Policy::PwcReplacement, typename Policy::PwcIndex>,
         typename Policy::WalkOrder>
      walker_;
  Cycles latency_;
  std::uint32_t ports_;
  Ring<Miss> misses_;
  // The head of the queue found no MSHR, and only a finished walk can change that.
  bool blocked_ = false;
  Cycles next_cycle_{};
  std::uint64_t lookups_ = 0;
};

}  // namespace ratsim::detail
