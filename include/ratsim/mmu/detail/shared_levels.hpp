#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mmu/detail/messages.hpp"
#include "ratsim/mmu/detail/prefetch_ledger.hpp"
#include "ratsim/mmu/detail/range_tlb.hpp"
#include "ratsim/mmu/detail/speculation.hpp"
#include "ratsim/mmu/detail/station.hpp"
#include "ratsim/mmu/mshr.hpp"
#include "ratsim/mmu/page_table.hpp"
#include "ratsim/mmu/policy.hpp"
#include "ratsim/mmu/stats.hpp"
#include "ratsim/mmu/walker.hpp"

namespace ratsim::detail {

/// The L2, its MSHRs, the walkers and the page table: steps 1, 3 and 4 of a cycle.
template <MmuPolicy Policy>
class SharedLevels {
 public:
  [[gnu::noinline]] explicit SharedLevels(const Config& config)
      : page_table_(config),
        l2_(l2_spec(config), config),
        mshrs_({.registers = checked_count("l2.mshrs", config.l2.mshrs)}),
        walker_(config),
        latency_(checked_nonzero_cycles("l2.latency", config.l2.latency, checked_clock(config))),
        ports_(checked_count("l2.ports", config.l2.ports)),
        line_entries_(checked_count("walker.line_entries", config.walker.line_entries, 512)),
        ranges_(config),
        speculation_(config),
        plain_(ports_ == 1 && !needs_general_station<Policy>(config)) {}
  [[gnu::noinline]] SharedLevels(const SharedLevels& other);
  SharedLevels(SharedLevels&&) noexcept = default;
  SharedLevels& operator=(const SharedLevels&) = default;
  SharedLevels& operator=(SharedLevels&&) noexcept = default;
  [[gnu::noinline]] ~SharedLevels();

  [[nodiscard]] PageTable<typename Policy::Frames>& page_table() { return page_table_; }
  [[nodiscard]] const PageTable<typename Policy::Frames>& page_table() const { return page_table_; }

  /// Misses that are ready in the same cycle must come lowest station first.
  void queue(const Miss& miss) {
    misses_.insert_sorted(miss, [](const Miss& a, const Miss& b) { return a.ready < b.ready; });
  }

  /// The same for misses that are in order, and none ready before one that is queued.
  void queue_in_order(std::span<const Miss> misses) { misses_.push(misses); }

  [[nodiscard]] Cycles latency() const { return latency_; }
  [[nodiscard]] Cycles next_event() const { return earlier(next_lookup(), next_walk_event()); }
  [[nodiscard]] Cycles next_walk_event() const {
    return earlier(walker_.next_event().value_or(never<Cycles>), speculation_.next_due());
  }

  /// The last cycle in which anything happened here.
  [[nodiscard]] Cycles last_event() const { return next_cycle_ - 1_cycles; }

  /// Every answer that is due by `last` is in `answers` when this returns, for the caller to take.
  [[gnu::noinline]] void run_through(Cycles last, MmuStats& stats, std::vector<Answer>& answers) {
    run_through(last, stats, answers, [&](const Answer& answer) { answers.push_back(answer); });
  }

  /// The same, but the answers of plain hits may go to `on_hit` instead.
  template <std::invocable<const Answer&> OnHit>
  void run_through(Cycles last, MmuStats& stats, std::vector<Answer>& answers, OnHit&& on_hit) {
    for (Cycles now = next_event(); now <= last; now = next_event()) {
      if (!plain_ || !pass_hits(earlier(last + 1_cycles, next_walk_event()), on_hit)) {
        run_cycle(now, stats, answers);
      }
    }
  }

  [[gnu::noinline]] void invalidate(const Scope& scope) {
    l2_.invalidate(scope, [this](PageKey key) { ledger_.on_drop(key); });
    walker_.cache().invalidate(scope);
    ranges_.invalidate(scope);
    speculation_.invalidate(scope);
  }

 private:
  struct Lookup {
    Miss miss{};
    Cycles cycle{};
    std::uint64_t order = 0;
    Outcome outcome = Outcome::l2_hit;
  };

  [[nodiscard]] static Query query_of(const WalkRequest& walk) {
    return {walk.npa, walk.tenant, walk.source};
  }

  [[nodiscard]] Cycles next_lookup() const {
    return misses_.empty() ? never<Cycles> : std::max({misses_.front().ready, next_cycle_, blocked_until_});
  }

  [[nodiscard]] Answer answer_to(const Lookup& lookup, const std::optional<Translation>& found) const {
    return {.due = lookup.cycle + latency_,
            .lookup_order = lookup.order,
            .miss = lookup.miss,
            .translation = found,
            .outcome = lookup.outcome,
            .lookup_start = lookup.cycle,
            .lookup_end = lookup.cycle + latency_};
  }

  [[gnu::noinline]] void run_cycle(Cycles now, MmuStats& stats, std::vector<Answer>& answers) {
    walker_.end_reads(now, [&](const FinishedWalk& walk) { finish(walk, stats, answers); });
    while (speculation_.next_due() <= now) {
      try_guess(speculation_.take(), stats, answers);
    }
    walker_.start_walks(
        now, [this](const WalkRequest& walk) { return page_table_.leaf_level_of(walk.npa, walk.tenant); },
        [&](const WalkRequest& walk, Cycles ends) { speculation_.on_walk_started(walk, now, ends); });
    for (std::uint32_t port = 0; port < ports_ && next_lookup() <= now; ++port) {
      look_up(now, stats, answers);
    }
    next_cycle_ = now + 1_cycles;
  }

  /// The quick form of the cycles before `end`, in which only lookups happen, as long as those hit. Returns
  /// whether any did.
  template <std::invocable<const Answer&> OnHit>
  [[gnu::flatten, gnu::noinline]] bool pass_hits(Cycles end, OnHit& on_hit) {
    const std::uint64_t before = lookups_;
    for (Cycles now = next_lookup(); now < end; now = next_lookup()) {
      const Miss& miss = misses_.front();
      const Translation* found =
          l2_.plain().lookup(page_table_.layout().page_of(miss.query.npa, miss.query.tenant));
      if (found == nullptr) {
        break;
      }
      on_hit(answer_to({.miss = miss, .cycle = now, .order = lookups_++}, *found));
      misses_.pop();
      next_cycle_ = now + 1_cycles;
    }
    return lookups_ != before;
  }

  void look_up(Cycles now, MmuStats& stats, std::vector<Answer>& answers) {
    const Lookup lookup{.miss = misses_.front(), .cycle = now, .order = lookups_++};
    const Query& query = lookup.miss.query;
    if (lookup.miss.cause == Cause::l2_prefetch) {
      if (l2_.peek(query) || ranges_.usable_from(query) <= now || mshrs_.contains(l2_.mshr_key(query))) {
        ++stats.prefetches.redundant;
        misses_.pop();
        return;
      }
    } else if (const std::optional<Translation> found = find(lookup.miss, now, stats)) {
      answers.push_back(answer_to(lookup, found));
      misses_.pop();
      return;
    }
    hold(lookup, stats);
  }

  [[nodiscard]] std::optional<Translation> find(const Miss& miss, Cycles now, MmuStats& stats) {
    if (const std::optional<Cached> found = l2_.lookup(miss.query)) {
      if (miss.cause == Cause::demand && !ledger_.empty()) {
        ledger_.on_hit(found->key, stats.prefetches);
      }
      return found->translation;
    }
    if (ranges_.usable_from(miss.query) > now) {
      return std::nullopt;
    }
    ++stats.range_hits;
    ranges_.touch(miss.query);
    const std::optional<Translation> built = page_table_.peek(miss.query.npa, miss.query.tenant);
    ledger_.on_fill(l2_.fill(miss.query, *built));
    return built;
  }

  void hold(Lookup lookup, MmuStats& stats) {
    const Query& query = lookup.miss.query;
    const PageKey key = l2_.mshr_key(query);
    const bool rides = line_entries_ > 1 && riders_.contains(line_of(query));
    lookup.outcome = rides || mshrs_.contains(key) ? Outcome::l2_merge : Outcome::walk;
    const MshrResult result = mshrs_.hold(key, lookup);
    if (result == MshrResult::no_register && lookup.miss.cause == Cause::l2_prefetch) {
      ++stats.prefetches.dropped;
      misses_.pop();
      return;
    }
    if (result == MshrResult::no_register) {
      blocked_until_ = ranges_.usable_from(query);
      return;
    }
    if (lookup.miss.cause == Cause::l2_prefetch) {
      ledger_.issue(key, no_slot, stats.prefetches);
    } else if (lookup.miss.cause == Cause::demand && !ledger_.empty()) {
      ledger_.on_miss(query, l2_, stats.prefetches);
    }
    if (result == MshrResult::opened && rides) {
      ++stats.merged_walks;
      riders_[line_of(query)].push_back(query);
    } else if (result == MshrResult::opened) {
      walker_.request({.npa = query.npa,
                       .tenant = query.tenant,
                       .source = query.source,
                       .ready = lookup.cycle + latency_});
      if (line_entries_ > 1) {
        riders_.try_emplace(line_of(query));
      }
    }
    misses_.pop();
  }

  [[nodiscard]] std::uint64_t line_of(const Query& query) const {
    return PageKey(page_table_.layout().page_of(query.npa).page() / line_entries_, query.tenant).bits();
  }

  void finish(const FinishedWalk& walk, MmuStats& stats, std::vector<Answer>& answers) {
    const Query own = query_of(walk.request);
    ++stats.walks;
    stats.table_reads += walk.reads;
    if (const std::optional<Translation> found = settle(own, walk, answers)) {
      speculation_.learn(walk.request, *found);
      load_range(own, walk.finished, stats);
    }
    if (line_entries_ > 1) {
      const auto riders = riders_.extract(line_of(own));
      for (const Query& rider : riders.mapped()) {
        settle(rider, walk, answers);
      }
    }
    blocked_until_ = {};
  }

  /// The leaf read, for one page.
  std::optional<Translation> settle(const Query& query, const FinishedWalk& walk,
                                    std::vector<Answer>& answers) {
    const PageKey key = l2_.mshr_key(query);
    const std::optional<Translation> found = page_table_.translate(query.npa, query.tenant);
    const std::optional<Filled> filled = found ? std::optional(l2_.fill(query, *found)) : std::nullopt;
    if (!ledger_.empty()) {
      ledger_.on_answer(key, filled);
    }
    const bool misled = !misled_.empty() && misled_.erase(key.bits()) > 0;
    answer_all(key, found, walk, misled ? speculation_.penalty() : Cycles{}, answers);
    return found;
  }

  void answer_all(PageKey key, const std::optional<Translation>& found, const FinishedWalk& walk,
                  Cycles penalty, std::vector<Answer>& answers) {
    for (auto waiters = mshrs_.release(key); !waiters.empty(); mshrs_.pop(waiters)) {
      if (const Lookup& lookup = mshrs_.front(waiters); lookup.miss.cause != Cause::l2_prefetch) {
        Answer& reply = answers.emplace_back(answer_to(lookup, found));
        reply.due = std::max(reply.due, walk.finished) + penalty;
        reply.walk_start = walk.started;
        reply.walk_end = walk.finished;
      }
    }
  }

  void load_range(const Query& query, Cycles now, MmuStats& stats) {
    const std::optional<Mapping> range =
        ranges_.on() ? page_table_.range_of(query.npa, query.tenant) : std::nullopt;
    if (range && range->bytes > page_table_.layout().page_size() &&
        ranges_.usable_from(query) == never<Cycles>) {
      ++stats.table_reads;
      ranges_.add(*range, now + walker_.read_latency());
    }
  }

  void try_guess(const Guess& guess, MmuStats& stats, std::vector<Answer>& answers) {
    const Query query = query_of(guess.walk);
    const PageKey key = l2_.mshr_key(query);
    const std::optional<Translation> found = page_table_.translate(query.npa, query.tenant);
    ++stats.guesses;
    if (!found || found->apply(query.npa) != guess.spa) {
      ++stats.wrong_guesses;
      misled_.insert(key.bits());
      return;
    }
    const Bytes page = page_table_.layout().page_size();
    answer_all(key, Translation{.npa = query.npa, .spa = guess.spa, .bytes = page, .page_size = page},
               {.started = guess.walk_started, .finished = guess.due}, {}, answers);
    // The register stays open for the walk, with a holder that needs no answer.
    mshrs_.hold(key, {.miss = {.cause = Cause::l2_prefetch}});
  }

  PageTable<typename Policy::Frames> page_table_;
  TlbLevel<typename Policy::L2Replacement, typename Policy::L2Index> l2_;
  Mshr<Lookup> mshrs_;
  Walker<PageWalkCache<typename Policy::PwcReplacement, typename Policy::PwcIndex>,
         typename Policy::WalkOrder>
      walker_;
  Cycles latency_;
  std::uint32_t ports_;
  Ring<Miss> misses_;
  // The head of the queue found no MSHR. Only a finished walk, or its range becoming usable, can change that.
  Cycles blocked_until_{};
  Cycles next_cycle_{};
  std::uint64_t lookups_ = 0;

  std::uint32_t line_entries_;
  std::unordered_map<std::uint64_t, std::vector<Query>> riders_;  // for each line that has a walk
  RangeTlb ranges_;
  Speculation speculation_;
  bool plain_;
  std::unordered_set<std::uint64_t> misled_;  // the MSHRs whose guess was wrong
  PrefetchLedger ledger_;
};

// Defined here, and the large members kept from being inlined, so that ratsim::compiled can supply them.
template <MmuPolicy Policy>
SharedLevels<Policy>::SharedLevels(const SharedLevels& other) = default;
template <MmuPolicy Policy>
SharedLevels<Policy>::~SharedLevels() = default;

#ifdef RATSIM_COMPILED
extern template class SharedLevels<DefaultPolicy>;
#endif

template <class Policy>
concept ChangesOnlyL1 = std::same_as<typename Policy::L2Replacement, DefaultPolicy::L2Replacement> &&
                        std::same_as<typename Policy::PwcReplacement, DefaultPolicy::PwcReplacement> &&
                        std::same_as<typename Policy::L2Index, DefaultPolicy::L2Index> &&
                        std::same_as<typename Policy::PwcIndex, DefaultPolicy::PwcIndex> &&
                        std::same_as<typename Policy::WalkOrder, DefaultPolicy::WalkOrder> &&
                        std::same_as<typename Policy::Prefetcher, DefaultPolicy::Prefetcher> &&
                        std::same_as<typename Policy::Frames, DefaultPolicy::Frames>;

/// Policies that differ only in the L1 have one type of shared levels, which is then compiled once.
template <MmuPolicy Policy>
using SharedLevelsOf = SharedLevels<std::conditional_t<ChangesOnlyL1<Policy>, DefaultPolicy, Policy>>;

}  // namespace ratsim::detail
