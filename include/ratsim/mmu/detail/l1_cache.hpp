#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "ratsim/mmu/detail/any_parts.hpp"
#include "ratsim/mmu/detail/prefetch_ledger.hpp"
#include "ratsim/mmu/detail/station.hpp"
#include "ratsim/mmu/detail/tally.hpp"
#include "ratsim/mmu/hit_stream.hpp"

namespace ratsim::detail {

/// What a station's work goes into, for one call of the MMU.
struct Outputs {
  Histogram& latency;
  /// Null unless someone listens. A request that has a record is counted when it is delivered.
  Pool<Completion>* records;
  Workspace& workspace;
  BatchSink& sink;
};

/// A request in an MSHR.
struct Waiter {
  Cycles arrival{};
  Cycles accepted{};
  std::uint64_t id = 0;
  std::uint32_t sequence = 0;
  std::uint32_t record = no_slot;
};

/// An L1 TLB with its MSHRs, and the station that uses it: steps 2 and 5 of a cycle.
class L1Cache {
 public:
  L1Cache(const Config& config, Cycles latency, Cloned<AnyTlb> tlb, AnyMshrPolicy mshrs, Station station)
      : latency_(latency),
        page_shift_(TableLayout(config).page_shift()),
        tlb_(std::move(tlb)),
        station_(std::move(station)),
        mshrs_(std::in_place, std::move(mshrs)),
        keys_(config) {
    if (station_.prefetch) {
      ledger_ = Cloned<PrefetchLedger>(std::in_place_type<PrefetchLedger>, config);
    }
  }

  [[nodiscard]] std::span<Station> stations() { return {&station_, 1}; }
  [[nodiscard]] std::span<const Station> stations() const { return {&station_, 1}; }

  [[nodiscard]] bool idle() const {
    return mshrs_.empty() && next_fill() == never<Cycles> && station_.idle();
  }
  /// Whether nothing but the station's own next requests can change the L1.
  [[nodiscard]] bool undisturbed() const { return mshrs_.empty() && !ledger_ && station_.fences.empty(); }

  [[nodiscard]] Cycles next_accept() const { return next_turn(station_); }
  [[nodiscard]] Cycles next_fill() const {
    const Cycles first = fills_.empty() ? never<Cycles> : fills_.front().due;
    return ledger_ ? earlier(first, station_.prefetch->next_news()) : first;
  }

  void receive(const Fill& fill) {
    std::size_t at = fills_.size();
    const Cycles due = fill.due + fill.penalty;
    static_cast<void>(fills_.append());
    for (; at > 0 && std::pair(due, fill.order) < std::pair(fills_[at - 1].due, fills_[at - 1].order); --at) {
      fills_[at] = fills_[at - 1];
    }
    fills_[at] = fill;
    fills_[at].due = due;
  }

  /// Runs the cycles before `end`. Every fill that is due in them must have been received.
  void run(Cycles end, Outputs& out) {
    for (Cycles stop = earlier(end, next_fill());; stop = earlier(end, next_fill())) {
      run_station(station_, stop, out);
      if (stop == end) {
        return;
      }
      take_fills(stop, out);
    }
  }

  void take_fills(Cycles last, Outputs& out) {
    for (Cycles now = next_fill(); now <= last; now = next_fill()) {
      station_.free_from = later(station_.free_from, now);
      station_.stalled = false;
      if (ledger_) {
        station_.prefetch->set_cycle(now);
      }
      for (; !fills_.empty() && fills_.front().due == now; fills_.pop()) {
        take(fills_.front(), out);
      }
      if (ledger_) {
        station_.prefetch->take_news();
      }
    }
  }

  /// Accepts leading requests in the cycles before `end`, and returns how many. With `hits_only` it stops at
  /// the first miss, and so may run ahead of the rest of the MMU while it is `undisturbed`.
  std::size_t accept(Station& station, std::span<const Request> requests, Cycles end, bool hits_only,
                     Outputs& out) {
    const Tally tally{&station.stats, &out.latency};
    const std::uint64_t first = station.accepted;
    std::uint64_t unqueued_hits = 0;
    for (const Request& request : requests) {
      const Cycles now = later(station.free_from, request.arrival);
      if (now >= end) {
        break;
      }
      const Access access{request.npa, now, request.source, station.number, request.tenant, request.op};
      const auto sequence = static_cast<std::uint32_t>(station.accepted);
      if (const Translation* const found = tlb_->lookup(access)) {
        Finished& hit = station.finished.hits().append();
        hit = {now + latency_, request.arrival, request.id, sequence};
        station.last_done = later(station.last_done, hit.done);
        if (out.records != nullptr) {
          hit.record = out.records->add({.request = request,
                                         .spa = found->apply(request.npa),
                                         .done = hit.done,
                                         .parts = {.input_queue = now - request.arrival, .l1 = latency_}});
        } else if (now == request.arrival) {
          ++unqueued_hits;
        } else {
          tally.count_hits(now - request.arrival, latency_, 1);
        }
        if (ledger_) [[unlikely]] {
          note_demand(station, access, ledger_->on_hit(access, *found));
        }
      } else if (hits_only || !hold(station, request, access, out)) {
        break;
      }
      ++station.accepted;
      station.free_from = now + 1_cycles;
    }
    if (unqueued_hits > 0) {
      tally.count_hits({}, latency_, unqueued_hits);
    }
    return station.accepted - first;
  }

  /// Empty unless the station is idle and its L1 needs no more than a page to look up.
  [[nodiscard]] std::optional<HitStream> begin_hits(Histogram& latency) {
    if (!undisturbed() || !station_.idle() || !tlb_->traits().by_page) {
      return std::nullopt;
    }
    return HitStream(*tlb_, page_shift_, latency_, station_.free_from, {&station_.stats, &latency});
  }

  void end_hits(const HitStream& hits, Histogram& latency) {
    if (hits.free_from() != station_.free_from) {
      Tally{&station_.stats, &latency}.count_hits({}, latency_, hits.unqueued());
      station_.free_from = hits.free_from();
      station_.last_done = later(station_.last_done, hits.done());
    }
  }

  /// It must be idle.
  void trim() {
    station_.input = {};
    station_.finished = {};
    mshrs_.trim();
  }

  void report(Counters& counters) const {
    tlb_->report(counters);
    mshrs_.report(counters);
  }

 private:
  [[nodiscard]] Cycles next_turn(const Station& station) const {
    if (station.fences.at_head(station.accepted)) [[unlikely]] {
      return mshrs_.empty() ? std::max({station.free_from, station.fences.head_arrival(), station.last_done})
                            : never<Cycles>;
    }
    return station.wants_prefetch() ? station.free_from : station.next_request();
  }

  void run_station(Station& station, Cycles end, Outputs& out) {
    for (Cycles now = next_turn(station); now < end; now = next_turn(station)) {
      if (ledger_) {
        station.prefetch->set_cycle(now);
      }
      if (station.fences.at_head(station.accepted)) {
        accept_shootdown(now);
      } else if (station.next_request() <= now) {
        const std::span<const Request> queued = station.input.items();
        const std::size_t ahead =
            std::min<std::uint64_t>(queued.size(), station.fences.requests_ahead(station.accepted));
        // A request may ask for a prefetch, which then takes the next free cycle.
        station.input.pop(accept(station, queued.first(ahead), ledger_ ? now + 1_cycles : end, false, out));
      } else {
        take_prefetch(station, now, out);
      }
    }
  }

  /// Returns false if the request must wait.
  bool hold(Station& station, const Request& request, const Access& access, Outputs& out) {
    const std::uint32_t record = out.records != nullptr ? out.records->add({.request = request}) : no_slot;
    const MshrResult result = mshrs_.hold(
        keys_.of_page(access),
        {request.arrival, access.cycle, request.id, static_cast<std::uint32_t>(station.accepted), record},
        access);
    if (result == MshrResult::opened) {
      send(access, 0, out);
    } else if (result != MshrResult::merged) [[unlikely]] {
      if (record != no_slot) {
        out.records->remove(record);
      }
      station.stalled = true;
      station.free_from = access.cycle;
      return false;
    }
    if (ledger_) [[unlikely]] {
      note_demand(station, access, ledger_->on_miss(access) || result == MshrResult::opened);
    }
    return true;
  }

  void send(const Access& access, std::uint64_t ticket, Outputs& out) const {
    out.workspace.misses.input().append() = {Npa(access.npa.value() >> page_shift_ << page_shift_),
                                             access.tenant,
                                             access.source,
                                             access.cycle + latency_,
                                             access.station,
                                             access.op,
                                             access.cause,
                                             ticket};
  }

  void take(const Fill& fill, Outputs& out) {
    const Access access = fill.miss.at(fill.due);
    const std::optional<TlbEntry> evicted =
        fill.translation ? tlb_->fill(access, *fill.translation) : std::nullopt;
    if (ledger_) [[unlikely]] {
      note_fill(fill, evicted);
    }
    auto waiters = mshrs_.release(keys_.of_page(access), access);
    if (waiters.empty()) [[unlikely]] {
      throw InputError("a level answered a miss twice, or one that it was never given");
    }
    Cycles earliest = fill.due;
    if (access.cause != Cause::demand) {
      mshrs_.pop(waiters);
      earliest += 1_cycles;
    }
    for (; !waiters.empty(); mshrs_.pop(waiters), earliest += 1_cycles) {
      const Waiter& waiter = mshrs_.front(waiters);
      finish(station_, waiter, fill, earliest == fill.due ? fill.outcome : Outcome::l1_merge,
             later(earliest, waiter.accepted + latency_), out);
    }
  }

  void finish(Station& station, const Waiter& waiter, const Fill& fill, Outcome outcome, Cycles done,
              Outputs& out) {
    const LatencyParts parts = parts_of(waiter.arrival, waiter.accepted, latency_, fill, done);
    station.finished.add({done, waiter.arrival, waiter.id, waiter.sequence, waiter.record});
    station.last_done = later(station.last_done, done);
    if (out.records != nullptr) {
      Completion& record = (*out.records)[waiter.record];
      record.spa =
          fill.translation ? std::optional(fill.translation->apply(record.request.npa)) : std::nullopt;
      record.outcome = outcome;
      record.waited_for = fill.outcome;
      record.done = done;
      record.parts = parts;
      return;
    }
    Tally{&station.stats, &out.latency}.count(outcome, fill.outcome, parts);
    if (!fill.translation) [[unlikely]] {
      ++station.stats.faults;
      out.sink.on_fault(waiter.id);
    }
  }

  [[gnu::noinline]] void accept_shootdown(Cycles now) {
    const Scope scope = station_.fences.accept(now);
    station_.free_from = station_.fences.held_until();
    tlb_->invalidate(scope);
    if (ledger_) {
      ledger_->invalidate(scope);
      pass_on_ends();
    }
  }

  [[gnu::noinline]] void take_prefetch(Station& station, Cycles now, Outputs& out) {
    const Prefetch prefetch = station.prefetch->take();
    const Access access{.npa = Npa(prefetch.page.count() << page_shift_),
                        .cycle = now,
                        .source = prefetch.source,
                        .station = station.number,
                        .tenant = prefetch.tenant,
                        .cause = prefetch.level == TlbName::l2 ? Cause::l2_prefetch : Cause::prefetch};
    station.free_from = now + 1_cycles;
    if (tlb_->peek(access) != nullptr || mshrs_.contains(keys_.of_page(access))) {
      station.prefetch->on_end(prefetch, PrefetchFate::redundant);
    } else if (prefetch.level == TlbName::l2) {
      send(access, prefetch.tag, out);
    } else if (mshrs_.hold(keys_.of_page(access), {}, access) == MshrResult::opened) {
      station.prefetch->count_issued();
      ledger_->issue(access, prefetch);
      send(access, 0, out);
    } else {
      station.prefetch->on_end(prefetch, PrefetchFate::dropped);
    }
  }

  [[gnu::noinline]] void note_demand(Station& station, const Access& access, bool first_touch) {
    pass_on_ends();
    if (first_touch) {
      station.prefetch->on_first_touch({PageNumber(access.npa.value() >> page_shift_), access.tenant,
                                        access.source, access.cycle, access.station, access.op});
    }
  }

  [[gnu::noinline]] void note_fill(const Fill& fill, const std::optional<TlbEntry>& evicted) {
    const Access access = fill.miss.at(fill.due);
    ledger_->on_answer(access, fill.translation, evicted);
    pass_on_ends();
    if (fill.translation) {
      station_.prefetch->on_fill({PageNumber(access.npa.value() >> page_shift_), access, fill.outcome});
    }
  }

  void pass_on_ends() {
    for (const PrefetchEnd& end : ledger_->ended()) {
      station_.prefetch->on_end(end.prefetch, end.fate);
    }
    ledger_->ended().clear();
  }

  Cycles latency_;
  unsigned page_shift_;
  Cloned<AnyTlb> tlb_;
  Cloned<PrefetchLedger> ledger_;  // none unless the station prefetches
  Ring<Fill> fills_;
  Station station_;
  Mshr<Waiter, AnyMshrPolicy> mshrs_;
  EntryKeys keys_;
};

}  // namespace ratsim::detail
