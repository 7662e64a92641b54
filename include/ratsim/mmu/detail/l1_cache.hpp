#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/mmu/detail/any_parts.hpp"
#include "ratsim/mmu/detail/l1_prefetches.hpp"
#include "ratsim/mmu/detail/mmu_parts.hpp"
#include "ratsim/mmu/detail/station.hpp"
#include "ratsim/mmu/hit_stream.hpp"

namespace ratsim::detail {

/// An L1 TLB with its MSHRs, and the stations that use it: steps 2 and 5 of a cycle.
class L1Cache {
 public:
  L1Cache(const Config& config, Cycles latency, StationId first_station, const MmuParts& parts)
      : latency_(latency),
        page_shift_(TableLayout(config).page_shift()),
        hits_may_pass_misses_(config.mmu.ordering == Ordering::region &&
                              !parts.l1->traits().one_page_entries),
        alone_(config.l1.shared_by == 1 && !parts.prefetcher),
        tlb_(parts.l1),
        mshrs_(parts.l1_mshrs),
        keys_(config) {
    stations_.reserve(config.l1.shared_by);
    for (StationId at = 0; at < config.l1.shared_by; ++at) {
      stations_.emplace_back(first_station + at, config, latency);
    }
    if (parts.prefetcher) {
      prefetches_ =
          Cloned<L1Prefetches>(std::in_place_type<L1Prefetches>, config, first_station, parts.prefetcher);
    }
  }

  [[nodiscard]] std::span<Station> stations() { return stations_; }
  [[nodiscard]] std::span<const Station> stations() const { return stations_; }
  /// The MMU must have a prefetcher.
  [[nodiscard]] PrefetchUnit& prefetch_unit(StationId station) { return prefetches_->unit(station); }

  /// For an L1 of one station that does not prefetch: whether only that station's next requests can change
  /// it.
  [[nodiscard]] bool undisturbed() const { return mshrs_.empty() && stations_.front().fences.empty(); }

  [[nodiscard]] Cycles next_accept() const {
    const Station& first = stations_.front();
    return alone_ && first.fences.empty() ? first.next_request() : first_turn();
  }

  [[nodiscard, gnu::always_inline]] Cycles next_fill() const {
    const Cycles own = fills_.empty() ? never<Cycles> : fills_.front().access.cycle;
    return prefetches_ ? earlier(own, prefetches_->next_news()) : own;
  }

  void receive(const Fill& fill) {
    const Miss& miss = fill.miss;
    if (miss.ticket >= fetches_.size() || std::exchange(fetches_[miss.ticket].answered, true)) [[unlikely]] {
      throw InputError("a level answered a miss twice, or changed its ticket");
    }
    Fetch& fetch = fetches_[miss.ticket];
    fetch.lookup_start = fill.lookup_start;
    fetch.lookup_end = fill.lookup_end;
    fetch.walk_start = fill.walk_start;
    fetch.walk_end = fill.walk_end;
    fetch.outcome = fill.outcome;
    fetch.faulted = !fill.translation;
    const std::pair place(fill.due + fill.penalty, fill.order);
    Arriving& arriving = fills_.place_before(
        [&](const Arriving& other) { return place < std::pair(other.access.cycle, other.order); });
    // Built in place, as a copy of what has just been written field by field stalls the processor.
    new (&arriving.access) Access(miss.at(place.first));
    arriving.order = fill.order;
    arriving.ticket = static_cast<std::uint32_t>(miss.ticket);
    if (fill.translation) [[likely]] {
      arriving.translation = *fill.translation;
      fetch.offset = fill.translation->spa - Spa(fill.translation->npa.value());
    }
  }

  /// Runs the cycles before `end`. Every fill that is due in them must have been received. Returns the cycle
  /// of the next acceptance or fill.
  Cycles run(Cycles end, Outputs& out) {
    while (true) {
      const Cycles turn = next_accept();
      const Cycles fill = next_fill();
      if (earlier(turn, fill) >= end) {
        return earlier(turn, fill);
      }
      if (fill <= turn) {
        take_fills(fill, out);
      } else if (Station& first = stations_.front(); alone_ && first.fences.empty()) {
        first.input.pop(accept(first, first.input.items(), end, false, out));
      } else {
        for (Station& station : stations_) {
          take_turn(station, turn, out);
        }
      }
    }
  }

  void take_fills(Cycles last, Outputs& out) {
    for (Cycles now = next_fill(); now <= last; now = next_fill()) {
      for (Station& station : stations_) {
        station.free_from = later(station.free_from, now);
        station.stalled = false;
      }
      set_cycle(now);
      for (; !fills_.empty() && fills_.front().access.cycle == now; fills_.pop()) {
        take(fills_.front(), out);
      }
      if (prefetches_) {
        prefetches_->take_news();
      }
    }
  }

  /// Gives a done cycle to each request whose fill has been taken.
  void resolve(Cycles now, Outputs& out) {
    if (taken_.empty()) {
      return;
    }
    for (Station& station : stations_) {
      station.resolve(fetches_, resolved_at_, out);
    }
    for (const std::uint32_t ticket : taken_) {
      mshrs_.recycle(ticket);
    }
    taken_.clear();
    resolved_at_ = now;
  }

  /// Accepts leading requests in the cycles before `end`, and returns how many. With `hits_only` it stops at
  /// the first miss, and so may run ahead of the rest of the MMU while it is `undisturbed`.
  std::size_t accept(Station& station, std::span<const Request> requests, Cycles end, bool hits_only,
                     Outputs& out) {
    StockTlb<>* const stock = tlb_->stock();
    const Cycles latency = latency_;
    const bool careful = out.records != nullptr || hits_may_pass_misses_ || prefetches_;
    Cycles stop = earlier(end, next_fill());
    Cycles free_from = station.free_from;
    std::uint64_t unqueued_hits = 0;
    const Request* request = requests.data();
    for (const Request* const last = request + requests.size(); request != last; ++request) {
      const Cycles now = later(free_from, request->arrival);
      if (now >= stop) {
        if (now >= end) {
          break;
        }
        take_fills(now, out);
        stop = earlier(end, next_fill());
      }
      const Access access{request->npa, now, request->source, station.number, request->tenant, request->op};
      const Translation* const found = stock != nullptr ? stock->lookup(access) : tlb_->lookup(access);
      if (found == nullptr) {
        if (hits_only || !hold(station, *request, access, out)) {
          break;
        }
      } else if (careful || station.may_hold_back(now)) {
        hit_with_care(station, *request, access, *found, out);
      } else {
        station.add_plain_hit(*request, now);
        now == request->arrival ? static_cast<void>(++unqueued_hits)
                                : station.tally(out.latency).count_hits(now - request->arrival, latency, 1);
      }
      if (now != request->arrival) {
        station.tally(out.latency).note_wait(request->arrival, now);
      }
      ++station.accepted;
      free_from = now + 1_cycles;
    }
    if (unqueued_hits > 0) {
      station.tally(out.latency).count_hits({}, latency, unqueued_hits);
    }
    if (request != requests.data()) {
      station.free_from = later(station.free_from, free_from);
      last_done_ = later(last_done_, free_from - 1_cycles + latency);
    }
    return static_cast<std::size_t>(request - requests.data());
  }

  /// Null, with nothing changed, unless the request hits and its station has nothing else to do.
  [[nodiscard]] const Translation* accept_prompt_hit(const Request& request) {
    Station& station = stations_.front();
    const Cycles now = request.arrival;
    if (station.free_from > now || !at_rest(now)) {
      return nullptr;
    }
    const Access access{request.npa, now, request.source, station.number, request.tenant, request.op};
    const Translation* const found = tlb_->lookup(access);
    if (found != nullptr) {
      station.prompt_hit = now;
      station.free_from = now + 1_cycles;
      last_done_ = later(last_done_, now + latency_);
    }
    return found;
  }

  /// Empty unless the station is idle and its L1 needs no more than a page to look up.
  [[nodiscard]] std::optional<HitStream> begin_hits(Histogram& latency) {
    Station& station = stations_.front();
    if (!at_rest(station.free_from) || !tlb_->traits().by_page) {
      return std::nullopt;
    }
    return HitStream(*tlb_, page_shift_, latency_, station.free_from, station.tally(latency));
  }

  void end_hits(const HitStream& hits, Histogram& latency) {
    if (Station& station = stations_.front(); hits.free_from() != station.free_from) {
      station.tally(latency).count_hits({}, latency_, hits.unqueued());
      station.free_from = hits.free_from();
      last_done_ = later(last_done_, hits.done());
    }
  }

  void warm_host_cache() const {
    mshrs_.prefetch();
    prefetch_all<Fetch>(fetches_);
  }

  void forget_peaks() {
    mshr_occupancy_.peak = 0;
    for (Station& station : stations_) {
      station.stats.occupancy.input_queue.peak = 0;
    }
  }

  void report(MmuStats& stats) const {
    tlb_->report(stats.counters);
    mshrs_.report(stats.counters);
    stats.occupancy.l1_mshrs += mshr_occupancy_;
    for (const Station& station : stations_) {
      stats += station.stats;
    }
    if (prefetches_) {
      prefetches_->report(stats);
    }
  }

 private:
  /// A fill that is not yet due. The rest of it is in its `Fetch`.
  struct Arriving {
    Access access;
    std::uint64_t order;
    Translation translation;
    std::uint32_t ticket;
  };

  /// For an L1 that may run ahead: whether a hit from `now` on needs no regard for any earlier request.
  [[nodiscard]] bool at_rest(Cycles now) const {
    return undisturbed() && stations_.front().idle() && !stations_.front().may_hold_back(now);
  }

  [[nodiscard, gnu::noinline]] Cycles first_turn() const {
    Cycles first = never<Cycles>;
    for (const Station& station : stations_) {
      first = earlier(first, next_turn(station));
    }
    return first;
  }

  [[nodiscard]] Cycles next_turn(const Station& station) const {
    if (station.fences.at_head(station.accepted)) [[unlikely]] {
      return next_shootdown();
    }
    return prefetches_ && prefetches_->wants_any(station.number) ? station.free_from : station.next_request();
  }

  /// The stations of one L1 accept a shootdown together.
  [[nodiscard, gnu::noinline]] Cycles next_shootdown() const {
    Cycles all_ready = mshrs_.empty() ? last_done_ : never<Cycles>;
    for (const Station& station : stations_) {
      const Fences& fences = station.fences;
      all_ready = std::max({all_ready, station.free_from,
                            fences.at_head(station.accepted) ? fences.head_arrival() : never<Cycles>});
    }
    return all_ready;
  }

  void set_cycle(Cycles now) {
    if (prefetches_) {
      prefetches_->set_cycle(now);
    }
  }

  [[gnu::noinline]] void take_turn(Station& station, Cycles now, Outputs& out) {
    // A station that finds no MSHR can still take a prefetch in that cycle.
    while (next_turn(station) == now) {
      set_cycle(now);
      if (station.fences.at_head(station.accepted)) {
        accept_shootdown(now);
      } else if (station.next_request() <= now) {
        const std::span<const Request> queued = station.input.items();
        const std::size_t ahead =
            std::min<std::uint64_t>(queued.size(), station.fences.requests_ahead(station.accepted));
        station.input.pop(accept(station, queued.first(ahead), now + 1_cycles, false, out));
      } else {
        take_prefetch(station, now, out);
      }
    }
  }

  /// A hit that needs a record, may have to wait for an earlier request, or may use a prefetch.
  [[gnu::noinline]] void hit_with_care(Station& station, const Request& request, const Access& access,
                                       const Translation& found, Outputs& out) {
    station.add_hit(
        request, access.cycle, found.apply(request.npa),
        hits_may_pass_misses_ && !mshrs_.empty() ? mshrs_.find(keys_.of_page(access)) : std::nullopt, out);
    if (prefetches_) {
      prefetches_->on_hit(access, found);
    }
  }

  /// Returns false if the request must wait.
  [[gnu::always_inline]] bool hold(Station& station, const Request& request, const Access& access,
                                   Outputs& out) {
    const auto [result, ticket, rank] = mshrs_.hold(keys_.of_page(access), access);
    if (ticket == no_slot) [[unlikely]] {
      station.stalled = true;
      station.free_from = access.cycle;
      return false;
    }
    station.add_miss(request, access.cycle, ticket, rank, out);
    if (rank == 0) {
      fetch(access, ticket, out);
    }
    if (prefetches_) [[unlikely]] {
      prefetches_->on_miss(access, rank == 0);
    }
    return true;
  }

  [[gnu::always_inline]] void fetch(const Access& access, std::uint32_t ticket, Outputs& out) {
    if (ticket >= fetches_.size()) [[unlikely]] {
      fetches_.resize(ticket + 1);
    }
    Fetch& opened = fetches_[ticket];
    opened.due = never<Cycles>;
    opened.opened = access.cycle;
    opened.tenant = access.tenant;
    opened.answered = false;
    mshr_occupancy_.reach(mshrs_.size());
    send(access, ticket, out);
  }

  [[gnu::always_inline]] void send(const Access& access, std::uint64_t ticket, Outputs& out) const {
    new (&out.workspace.misses.input().append()) Miss{Npa(access.npa.value() >> page_shift_ << page_shift_),
                                                      access.tenant,
                                                      access.source,
                                                      access.cycle + latency_,
                                                      access.station,
                                                      access.op,
                                                      access.cause,
                                                      ticket};
  }

  void take(const Arriving& fill, Outputs& out) {
    const Cycles now = fill.access.cycle;
    Fetch& fetch = fetches_[fill.ticket];
    if (StockTlb<>* const stock = tlb_->stock(); stock != nullptr && !fetch.faulted && !prefetches_)
        [[likely]] {
      stock->put(fill.access, fill.translation);
    } else {
      fill_with_care(fill, fetch);
    }
    const Cycles drained = now + Cycles(mshrs_.release(fill.ticket, fill.access) - 1);
    fetch.due = now;
    last_done_ = later(last_done_, drained);
    mshr_occupancy_.hold(fetch.opened, now);
    taken_.push_back(fill.ticket);
    // The next hits could pass its last requests, so the stations must know those now.
    if (drained > now + latency_) {
      resolve(now, out);
    }
  }

  [[gnu::noinline]] void accept_shootdown(Cycles now) {
    Scope scope;
    for (Station& station : stations_) {
      scope = station.fences.accept(now);
      station.free_from = station.fences.held_until();
    }
    tlb_->invalidate(scope);
    if (prefetches_) {
      prefetches_->invalidate(scope);
    }
  }

  [[gnu::noinline]] void take_prefetch(Station& station, Cycles now, Outputs& out) {
    PrefetchUnit& unit = prefetches_->unit(station.number);
    const Prefetch prefetch = unit.take();
    const Access access = prefetches_->access_of(prefetch, station.number, now);
    station.free_from = now + 1_cycles;
    if (tlb_->peek(access) != nullptr || mshrs_.contains(keys_.of_page(access))) {
      unit.on_end(prefetch, PrefetchFate::redundant);
    } else if (prefetch.level == TlbName::l2) {
      send(access, prefetch.tag, out);
    } else if (const std::uint32_t ticket = mshrs_.hold(keys_.of_page(access), access).number;
               ticket != no_slot) {
      prefetches_->on_issue(access, prefetch);
      fetch(access, ticket, out);
    } else {
      unit.on_end(prefetch, PrefetchFate::dropped);
    }
  }

  [[gnu::noinline]] void fill_with_care(const Arriving& fill, const Fetch& fetch) {
    const std::optional<Translation> entry = fetch.faulted ? std::nullopt : std::optional(fill.translation);
    const std::optional<TlbEntry> evicted = entry ? tlb_->fill(fill.access, *entry) : std::nullopt;
    if (prefetches_) {
      prefetches_->on_answer(fill.access, entry, evicted, fetch.outcome);
    }
  }

  Cycles latency_;
  unsigned page_shift_;
  /// An entry that covers several pages can be hit while one of them still has an MSHR.
  bool hits_may_pass_misses_;
  /// One station has the L1 to itself and no prefetches to fit in, so it need not go cycle by cycle.
  bool alone_;
  Cloned<AnyTlb> tlb_;
  Cloned<L1Prefetches> prefetches_;  // none without a prefetcher, as a pod has thousands of L1s
  Ring<Arriving> fills_;
  std::vector<Station> stations_;
  MshrFile<AnyMshrPolicy> mshrs_;
  std::vector<Fetch> fetches_;        // by the MSHR's number, which is the miss's ticket
  std::vector<std::uint32_t> taken_;  // since the last `resolve`
  Cycles resolved_at_{};
  /// When all requests so far are done, of those that wait for no open MSHR.
  Cycles last_done_{};
  Occupancy mshr_occupancy_;
  EntryKeys keys_;
};

}  // namespace ratsim::detail
