#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/core/detail/divisor.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mmu/detail/prefetch_ledger.hpp"
#include "ratsim/mmu/detail/queue_gauge.hpp"
#include "ratsim/mmu/level.hpp"
#include "ratsim/mmu/mshr.hpp"
#include "ratsim/mmu/stock_tlb.hpp"

namespace ratsim {

/// The L2: a TLB with its banks, ports and MSHRs, under the `l2` settings. This is step 4 of a cycle.
template <TlbPart Storage = StockTlb<>, MshrPolicy Mshrs = MshrLimits>
class TlbLevel {
 public:
  static constexpr bool takes_misses_early = true;

  explicit TlbLevel(Setup& setup)
      : tlb_(make_tlb<Storage>(l2_spec(setup.config()), setup)),
        mshrs_({.registers = detail::checked_count("l2.mshrs", setup.config().l2.mshrs)}, setup),
        latency_(setup.nonzero_cycles("l2.latency", setup.config().l2.latency)),
        ports_(detail::checked_count("l2.ports", setup.config().l2.ports)),
        banks_(detail::checked_count("l2.banks", setup.config().l2.banks, 1024)),
        bank_count_(banks_.size()),
        keys_(setup.config()),
        ledger_(setup.config()) {
    // A register has a bit for each station that may wait for it.
    setup.add_storage(
        {"l2_mshrs", setup.config().l2.mshrs, EntryBits(setup.config()).miss, setup.config().pod.stations});
  }

  [[nodiscard]] Cycles least_latency() const { return latency_; }

  void request(const Miss& miss, LevelPort& /*port*/) {
    const std::uint64_t bank =
        banks_.size() == 1 ? 0 : bank_count_.remainder(keys_.of_page(miss.at({})).page().count());
    banks_[bank].queue.insert_sorted(miss, [](const Miss& a, const Miss& b) { return a.ready < b.ready; });
  }

  [[nodiscard]] std::optional<Cycles> next_event() const {
    Cycles next = detail::never<Cycles>;
    for (const Bank& bank : banks_) {
      next = detail::earlier(next, next_lookup(bank));
    }
    return next < detail::never<Cycles> ? std::optional(next) : std::nullopt;
  }

  void step(LevelPort& port) {
    const Cycles now = port.now();
    for (Bank& bank : banks_) {
      for (std::uint32_t used = 0; used < ports_ && next_lookup(bank) <= now; ++used) {
        detail::prefetch_after(bank.queue.front(), 256);
        const Miss& miss = bank.queue.front();
        if (!look_up(miss, now, port)) {
          bank.blocked_until = port.look_aside_from(miss.at(now)).value_or(detail::never<Cycles>);
          break;
        }
        if (miss.ready < now) {
          bank.gauge.served(miss.ready, now, port.stats().occupancy.l2_queue);
        }
        bank.queue.pop();
      }
    }
    free_from_ = now + 1_cycles;
    report_prefetches(port);
  }

  void fill(const Fill& fill, LevelPort& port) {
    const Access access = fill.miss.at(fill.due);
    if (!fill.provisional) {
      keep(access, fill.translation);
      for (Bank& bank : banks_) {
        bank.blocked_until = fill.due;
      }
    }
    const PageKey key = keys_.of_page(access);
    auto waiters = mshrs_.release(key, access);
    if (!waiters.empty()) {
      port.stats().occupancy.l2_mshrs.hold(mshrs_.front(waiters).cycle, fill.due);
    }
    for (Outcome outcome = fill.outcome; !waiters.empty(); mshrs_.pop(waiters), outcome = Outcome::l2_merge) {
      if (const Lookup& lookup = mshrs_.front(waiters); lookup.miss.cause != Cause::l2_prefetch) {
        port.answer({.miss = lookup.miss,
                     .translation = fill.translation,
                     .due = std::max(lookup.cycle + latency_, fill.due),
                     .outcome = outcome,
                     .penalty = fill.penalty,
                     .lookup_start = lookup.cycle,
                     .lookup_end = std::max(lookup.cycle + latency_, fill.lookup_end),
                     .walk_start = fill.walk_start,
                     .walk_end = fill.walk_end,
                     .order = lookup.order});
      }
    }
    if (fill.provisional) {
      // The register stays open for the final fill, with a holder that needs no answer.
      mshrs_.hold(key, {.miss = {.cause = Cause::l2_prefetch}, .cycle = fill.due}, access);
    }
    report_prefetches(port);
  }

  void invalidate(const Scope& scope) {
    tlb_.invalidate(scope);
    ledger_.invalidate(scope);
  }

  void report(Counters& counters) const {
    report_counters(tlb_, counters);
    mshrs_.report(counters);
  }

 private:
  struct Lookup {
    Miss miss{};
    Cycles cycle{};
    std::uint64_t order = 0;
  };

  struct Bank {
    detail::Ring<Miss> queue;
    /// The head of the queue found no MSHR. Only a fill, or a level beside this one, can change that.
    Cycles blocked_until{};
    detail::QueueGauge gauge;
  };

  [[nodiscard]] Cycles next_lookup(const Bank& bank) const {
    return bank.queue.empty()
               ? detail::never<Cycles>
               : detail::later(bank.queue.front().ready, detail::later(free_from_, bank.blocked_until));
  }

  void keep(const Access& access, const std::optional<Translation>& translation) {
    if constexpr (detail::is_stock_tlb<Storage>) {
      if (translation && ledger_.empty()) [[likely]] {
        tlb_.put(access, *translation);
        return;
      }
    }
    const std::optional<TlbEntry> evicted = translation ? tlb_.fill(access, *translation) : std::nullopt;
    if (!ledger_.empty()) {
      ledger_.on_answer(access, translation, evicted);
    }
  }

  /// Returns false if the miss must wait for an MSHR.
  bool look_up(const Miss& miss, Cycles now, LevelPort& port) {
    const Access access = miss.at(now);
    const std::uint64_t order = lookups_++;
    if (access.cause == Cause::l2_prefetch) [[unlikely]] {
      prefetch({miss, now, order}, port);
      return true;
    }
    const Translation* const found = tlb_.lookup(access);
    if (found == nullptr) {
      return on_miss({miss, now, order}, access, port);
    }
    if (!ledger_.empty() && access.cause == Cause::demand) [[unlikely]] {
      ledger_.on_hit(access, *found);
    }
    answer_hit(miss, now, order, *found, port);
    return true;
  }

  void answer_hit(const Miss& miss, Cycles now, std::uint64_t order, const Translation& found,
                  LevelPort& port) {
    port.answer({.miss = miss,
                 .translation = found,
                 .due = now + latency_,
                 .lookup_start = now,
                 .lookup_end = now + latency_,
                 .order = order});
  }

  bool on_miss(const Lookup& lookup, const Access& access, LevelPort& port) {
    if (const std::optional<Translation> found = port.look_aside(access)) {
      ledger_.on_fill(access, *found, tlb_.fill(access, *found));
      answer_hit(lookup.miss, lookup.cycle, lookup.order, *found, port);
      return true;
    }
    const bool held = hold(lookup, port);
    if (held && !ledger_.empty() && access.cause == Cause::demand) {
      ledger_.on_miss(access);
    }
    return held;
  }

  bool hold(const Lookup& lookup, LevelPort& port) {
    const Access access = lookup.miss.at(lookup.cycle);
    const MshrResult result = mshrs_.hold(keys_.of_page(access), lookup, access);
    if (result == MshrResult::opened) {
      Miss below = lookup.miss;
      below.ready = lookup.cycle + latency_;
      below.cause = below.cause == Cause::demand ? Cause::demand : Cause::prefetch;
      port.stats().occupancy.l2_mshrs.reach(mshrs_.size());
      port.pass(below);
    }
    return result == MshrResult::opened || result == MshrResult::merged;
  }

  [[gnu::noinline]] void prefetch(const Lookup& lookup, LevelPort& port) {
    const Access access = lookup.miss.at(lookup.cycle);
    const Prefetch asked{port.page_table().layout().page_of(access.npa).page(), access.tenant, access.source,
                         TlbName::l2, static_cast<std::uint32_t>(lookup.miss.ticket)};
    if (tlb_.peek(access) != nullptr || mshrs_.contains(keys_.of_page(access)) ||
        port.look_aside_from(access).value_or(detail::never<Cycles>) <= lookup.cycle) {
      ledger_.ended().push_back({asked, PrefetchFate::redundant, access.station});
    } else if (hold(lookup, port)) {
      ++port.stats().prefetches.issued;
      ledger_.issue(access, asked);
    } else {
      ledger_.ended().push_back({asked, PrefetchFate::dropped, access.station});
    }
  }

  void report_prefetches(LevelPort& port) {
    if (!ledger_.ended().empty()) [[unlikely]] {
      report_ended(port);
    }
  }

  [[gnu::noinline]] void report_ended(LevelPort& port) {
    for (PrefetchEnd& end : ledger_.ended()) {
      end.cycle = port.now() + latency_;
      port.stats().prefetches.count(end.fate);
      port.prefetch_ended(end);
    }
    ledger_.ended().clear();
  }

  Storage tlb_;
  Mshr<Lookup, Mshrs> mshrs_;
  Cycles latency_;
  std::uint32_t ports_;
  std::vector<Bank> banks_;
  detail::Divisor bank_count_;
  Cycles free_from_{};
  std::uint64_t lookups_ = 0;
  detail::EntryKeys keys_;
  detail::PrefetchLedger ledger_;
};

}  // namespace ratsim
