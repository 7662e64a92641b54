#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/mmu/detail/any_parts.hpp"
#include "ratsim/mmu/detail/prefetch_ledger.hpp"
#include "ratsim/mmu/detail/region_order.hpp"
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
  Stream stream{};
};

/// An L1 TLB with its MSHRs, and the stations that use it: steps 2 and 5 of a cycle.
class L1Cache {
 public:
  L1Cache(const Config& config, Cycles latency, Cloned<AnyTlb> tlb, AnyMshrPolicy mshrs,
          std::vector<Station> stations)
      : latency_(latency),
        page_shift_(TableLayout(config).page_shift()),
        region_shift_(std::min(8U, page_shift_)),
        ordering_(config.mmu.ordering),
        hits_may_pass_misses_(ordering_ == Ordering::region && !tlb->traits().one_page_entries),
        tlb_(std::move(tlb)),
        stations_(std::move(stations)),
        mshrs_(std::in_place, std::move(mshrs)),
        keys_(config) {
    if (stations_.front().prefetch) {
      ledger_ = Cloned<PrefetchLedger>(std::in_place_type<PrefetchLedger>, config);
    }
  }

  [[nodiscard]] std::span<Station> stations() { return stations_; }
  [[nodiscard]] std::span<const Station> stations() const { return stations_; }
  [[nodiscard]] Station& station(StationId number) { return stations_[number - stations_.front().number]; }

  [[nodiscard]] bool idle() const {
    return mshrs_.empty() && next_fill() == never<Cycles> && std::ranges::all_of(stations_, &Station::idle);
  }
  /// For an L1 of one station that does not prefetch: whether only that station's next requests can change
  /// it.
  [[nodiscard]] bool undisturbed() const { return mshrs_.empty() && stations_.front().fences.empty(); }

  [[nodiscard]] Cycles next_accept() const {
    Cycles first = never<Cycles>;
    for (const Station& station : stations_) {
      first = earlier(first, next_turn(station));
    }
    return first;
  }

  [[nodiscard]] Cycles next_fill() const {
    Cycles first = fills_.empty() ? never<Cycles> : fills_.front().due;
    for (std::size_t at = 0; ledger_ && at < stations_.size(); ++at) {
      first = earlier(first, stations_[at].prefetch->next_news());
    }
    return first;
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
      if (stations_.size() == 1) [[likely]] {
        run_station(stations_.front(), stop, out);
      } else {
        run_in_turns(stop, out);
      }
      if (stop == end) {
        return;
      }
      take_fills(stop, out);
    }
  }

  void take_fills(Cycles last, Outputs& out) {
    for (Cycles now = next_fill(); now <= last; now = next_fill()) {
      for (Station& station : stations_) {
        station.free_from = later(station.free_from, now);
        station.stalled = false;
      }
      set_cycle(now);
      for (; !fills_.empty() && fills_.front().due == now; fills_.pop()) {
        take(fills_.front(), out);
      }
      for (std::size_t at = 0; ledger_ && at < stations_.size(); ++at) {
        stations_[at].prefetch->take_news();
      }
    }
  }

  /// Accepts leading requests in the cycles before `end`, and returns how many. With `hits_only` it stops at
  /// the first miss, and so may run ahead of the rest of the MMU while it is `undisturbed`.
  std::size_t accept(Station& station, std::span<const Request> requests, Cycles end, bool hits_only,
                     Outputs& out) {
    const Tally tally = station.tally(out.latency);
    const std::uint64_t first = station.accepted;
    std::uint64_t unqueued_hits = 0;
    for (const Request& request : requests) {
      const Cycles now = later(station.free_from, request.arrival);
      if (now >= end) {
        break;
      }
      const Access access{request.npa, now, request.source, station.number, request.tenant, request.op};
      const Translation* const found = tlb_->lookup(access);
      if (found == nullptr) {
        if (hits_only || !hold(station, request, access, out)) {
          break;
        }
      } else if (out.records != nullptr || now + latency_ < late_.until() ||
                 (hits_may_pass_misses_ && !mshrs_.empty())) {
        finish_hit(station, request, access, *found, out);
      } else {
        station.finished.hits().append() = {now + latency_, request.arrival, request.id,
                                            static_cast<std::uint32_t>(station.accepted)};
        station.last_done = later(station.last_done, now + latency_);
        now == request.arrival ? static_cast<void>(++unqueued_hits)
                               : tally.count_hits(now - request.arrival, latency_, 1);
      }
      if (found != nullptr && ledger_) [[unlikely]] {
        note_demand(station, access, ledger_->on_hit(access, *found));
      }
      if (now != request.arrival) {
        tally.note_wait(request.arrival, now);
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
    Station& station = stations_.front();
    if (!undisturbed() || !station.idle() || !tlb_->traits().by_page ||
        late_.until() > station.free_from + latency_) {
      return std::nullopt;
    }
    return HitStream(*tlb_, page_shift_, latency_, station.free_from, station.tally(latency));
  }

  void end_hits(const HitStream& hits, Histogram& latency) {
    if (Station& station = stations_.front(); hits.free_from() != station.free_from) {
      station.tally(latency).count_hits({}, latency_, hits.unqueued());
      station.free_from = hits.free_from();
      station.last_done = later(station.last_done, hits.done());
    }
  }

  /// It must be idle.
  void trim() {
    for (Station& station : stations_) {
      station.input = {};
      station.finished = {};
    }
    mshrs_.trim();
    if (late_.until() <= stations_.front().free_from + latency_ && stations_.size() == 1) {
      late_ = {};
    }
  }

  void report(MmuStats& stats) const {
    tlb_->report(stats.counters);
    mshrs_.report(stats.counters);
    stats.occupancy.l1_mshrs += mshr_occupancy_;
  }

 private:
  /// A hit that is held back behind a request of its stream that is still in an MSHR.
  struct Follower {
    Waiter request;
    Translation translation;
    std::uint32_t leader;
  };

  [[nodiscard]] Cycles next_turn(const Station& station) const {
    if (station.fences.at_head(station.accepted)) [[unlikely]] {
      return next_shootdown();
    }
    return station.wants_prefetch() ? station.free_from : station.next_request();
  }

  /// The stations of one L1 accept a shootdown together.
  [[nodiscard, gnu::noinline]] Cycles next_shootdown() const {
    Cycles all_ready = mshrs_.empty() ? Cycles{} : never<Cycles>;
    for (const Station& station : stations_) {
      const Fences& fences = station.fences;
      all_ready = std::max({all_ready, station.free_from, station.last_done,
                            fences.at_head(station.accepted) ? fences.head_arrival() : never<Cycles>});
    }
    return all_ready;
  }

  void set_cycle(Cycles now) {
    for (std::size_t at = 0; ledger_ && at < stations_.size(); ++at) {
      stations_[at].prefetch->set_cycle(now);
    }
  }

  [[gnu::noinline]] void run_in_turns(Cycles end, Outputs& out) {
    for (Cycles now = next_accept(); now < end; now = next_accept()) {
      for (Station& station : stations_) {
        run_station(station, now + 1_cycles, out);
      }
    }
  }

  void run_station(Station& station, Cycles end, Outputs& out) {
    for (Cycles now = next_turn(station); now < end; now = next_turn(station)) {
      set_cycle(now);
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

  [[nodiscard]] Waiter waiter_for(const Station& station, const Request& request, Cycles now,
                                  Outputs& out) const {
    return {request.arrival,
            now,
            request.id,
            static_cast<std::uint32_t>(station.accepted),
            out.records != nullptr ? out.records->add({.request = request}) : no_slot,
            {request.npa.value() >> region_shift_, request.source, request.tenant,
             static_cast<std::uint16_t>(station.number)}};
  }

  /// A hit that needs a record, or may have to wait for an earlier request.
  [[gnu::noinline]] void finish_hit(Station& station, const Request& request, const Access& access,
                                    const Translation& found, Outputs& out) {
    const Waiter hit = waiter_for(station, request, access.cycle, out);
    std::optional<std::uint32_t> leader;
    if (hits_may_pass_misses_) {
      for (auto earlier = mshrs_.waiters(keys_.of_page(access)); !earlier.empty(); mshrs_.skip(earlier)) {
        leader = mshrs_.front(earlier).stream == hit.stream ? mshrs_.front(earlier).sequence : leader;
      }
    }
    if (leader) {
      followers_.push_back({hit, found, *leader});
    } else {
      finish(hit, {.translation = found, .outcome = Outcome::l1_hit}, Outcome::l1_hit, {}, out);
    }
  }

  /// Returns false if the request must wait.
  bool hold(Station& station, const Request& request, const Access& access, Outputs& out) {
    const Waiter waiter = waiter_for(station, request, access.cycle, out);
    const MshrResult result = mshrs_.hold(keys_.of_page(access), waiter, access);
    if (result == MshrResult::opened) {
      send(access, 0, out);
    } else if (result != MshrResult::merged) [[unlikely]] {
      if (out.records != nullptr) {
        out.records->remove(waiter.record);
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

  void send(const Access& access, std::uint64_t ticket, Outputs& out) {
    mshr_occupancy_.reach(mshrs_.size());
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
    mshr_occupancy_.hold(mshrs_.front(waiters).accepted, fill.due);
    Cycles earliest = fill.due;
    if (access.cause != Cause::demand) {
      mshrs_.pop(waiters);
      earliest += 1_cycles;
    }
    for (; !waiters.empty(); mshrs_.pop(waiters), earliest += 1_cycles) {
      const Waiter& waiter = mshrs_.front(waiters);
      const Cycles done =
          finish(waiter, fill, earliest == fill.due ? fill.outcome : Outcome::l1_merge, earliest, out);
      if (ordering_ == Ordering::region && done > fill.due + latency_) {
        late_.add(waiter.stream, done, fill.due);
      }
      if (!followers_.empty()) [[unlikely]] {
        finish_followers(waiter, done, out);
      }
    }
  }

  [[gnu::noinline]] void finish_followers(const Waiter& leader, Cycles done, Outputs& out) {
    std::erase_if(followers_, [&](const Follower& hit) {
      const bool follows = hit.leader == leader.sequence && hit.request.stream == leader.stream;
      if (follows) {
        finish(hit.request, {.translation = hit.translation, .outcome = Outcome::l1_hit}, Outcome::l1_hit,
               done, out);
      }
      return follows;
    });
  }

  /// Returns the done cycle, which `mmu.ordering=station` may yet put off.
  [[gnu::always_inline]] Cycles finish(const Waiter& waiter, const Fill& fill, Outcome outcome,
                                       Cycles earliest, Outputs& out) {
    Station& own = station(waiter.stream.station);
    const Cycles done = late_.behind(waiter.stream, later(earliest, waiter.accepted + latency_));
    const LatencyParts parts = parts_of(waiter.arrival, waiter.accepted, latency_, fill, done);
    if (out.records != nullptr) {
      Completion& record = (*out.records)[waiter.record];
      record.spa =
          fill.translation ? std::optional(fill.translation->apply(record.request.npa)) : std::nullopt;
      record.outcome = outcome;
      record.waited_for = fill.outcome;
      record.done = done;
      record.parts = parts;
    } else {
      own.tally(out.latency).count(outcome, fill.outcome, parts);
      if (!fill.translation) [[unlikely]] {
        ++own.stats.faults;
        out.sink.on_fault(waiter.id);
      }
    }
    const Finished finished{done, waiter.arrival, waiter.id, waiter.sequence, waiter.record};
    if (ordering_ == Ordering::station) {
      own.finish_in_order(finished, *out.records);
    } else {
      const bool plain_hit = earliest == Cycles{} && done == waiter.accepted + latency_;
      plain_hit ? static_cast<void>(own.finished.hits().append() = finished) : own.finished.add(finished);
      own.last_done = later(own.last_done, done);
    }
    return done;
  }

  [[gnu::noinline]] void accept_shootdown(Cycles now) {
    Scope scope;
    for (Station& station : stations_) {
      scope = station.fences.accept(now);
      station.free_from = station.fences.held_until();
    }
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
    } else if (mshrs_.hold(keys_.of_page(access), {.accepted = now, .stream = {.region = UINT64_MAX}},
                           access) == MshrResult::opened) {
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
      station(access.station)
          .prefetch->on_fill({PageNumber(access.npa.value() >> page_shift_), access, fill.outcome});
    }
  }

  void pass_on_ends() {
    for (const PrefetchEnd& end : ledger_->ended()) {
      station(end.station).prefetch->on_end(end.prefetch, end.fate);
    }
    ledger_->ended().clear();
  }

  Cycles latency_;
  unsigned page_shift_;
  unsigned region_shift_;
  Ordering ordering_;
  /// An entry that covers several pages can be hit while one of them still has an MSHR.
  bool hits_may_pass_misses_;
  Cloned<AnyTlb> tlb_;
  Cloned<PrefetchLedger> ledger_;  // none unless the station prefetches
  Ring<Fill> fills_;
  std::vector<Station> stations_;
  LateRequests late_;
  std::vector<Follower> followers_;
  Occupancy mshr_occupancy_;
  Mshr<Waiter, AnyMshrPolicy> mshrs_;
  EntryKeys keys_;
};

}  // namespace ratsim::detail
