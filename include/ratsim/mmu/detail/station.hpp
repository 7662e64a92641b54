#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "ratsim/core/setup.hpp"
#include "ratsim/mmu/detail/completion_queue.hpp"
#include "ratsim/mmu/detail/fences.hpp"
#include "ratsim/mmu/detail/region_order.hpp"
#include "ratsim/mmu/detail/tally.hpp"
#include "ratsim/mmu/layout.hpp"

namespace ratsim::detail {

/// What a station's work goes into, for one call of the MMU.
struct Outputs {
  Histogram& latency;
  /// Null unless someone listens. A request that has a record is counted when it is delivered.
  Pool<Completion>* records;
  Workspace& workspace;
  BatchSink& sink;
};

/// One station's requests, from its input queue to their done cycles. Its `L1Cache` decides when each is
/// accepted. A miss then only notes which fetch it waits for, and done cycles are worked out once a batch.
class Station {
 public:
  Station(StationId own_number, const Config& config, Cycles l1_latency)
      : number(own_number),
        fences(Setup(config).cycles("shootdown.latency", config.shootdown.latency)),
        latency_(l1_latency),
        ordering_(config.mmu.ordering),
        region_shift_(std::min(8U, TableLayout(config).page_shift())) {}

  [[nodiscard]] bool idle() const {
    return input.empty() && held_.empty() && finished.empty() && fences.empty();
  }
  [[nodiscard]] Cycles next_request() const {
    return input.empty() || stalled ? never<Cycles> : later(free_from, input.front().arrival);
  }
  /// Those that have not been accepted before `now`.
  [[nodiscard]] std::size_t queued(Cycles now) const { return input.size() + (prompt_hit == now ? 1 : 0); }

  [[nodiscard]] Cycles last_queued() const { return input.empty() ? Cycles{} : input.items().back().arrival; }
  [[nodiscard]] Tally tally(Histogram& latency) { return {&stats, &latency, &input_gauge_}; }

  /// It goes behind those that arrive no later.
  void enqueue(const Request& request) {
    const bool last = request.arrival >= last_queued();
    input.back().append() = request;
    if (const std::span<Request> all = input.items(); !last) {
      const auto added = all.end() - 1;
      std::rotate(std::ranges::upper_bound(all.begin(), added, request.arrival, {}, &Request::arrival), added,
                  all.end());
    }
  }

  void shoot_down(const Scope& scope, Cycles now) {
    const std::span<const Request> all = input.items();
    const auto behind = std::ranges::upper_bound(all, now, {}, &Request::arrival);
    fences.add(scope, now, accepted + static_cast<std::uint64_t>(behind - all.begin()));
  }

  /// Whether a hit in this cycle might pass a request that is draining.
  [[nodiscard]] bool may_hold_back(Cycles now) const { return now + latency_ < late_.until(); }

  /// For a hit that needs no record and no ordering. The caller counts it.
  [[gnu::always_inline]] void add_plain_hit(const Request& request, Cycles now) {
    Finished& hit = finished.hits().append();
    hit = {now + latency_, request.arrival, request.id, static_cast<std::uint32_t>(accepted)};
  }

  /// `open_fetch` is the one for its page, if an entry that covers several pages has overtaken that.
  void add_hit(const Request& request, Cycles now, Spa spa, std::optional<std::uint32_t> open_fetch,
               Outputs& out) {
    Held hit{};
    fill_in(hit, request, now, out);
    if (out.records != nullptr) {
      (*out.records)[static_cast<std::uint32_t>(hit.id)].spa = spa;
    }
    hit.ticket = no_slot;
    for (const Held& earlier : open_fetch ? held_.items() : std::span<Held>()) {
      if (earlier.ticket == *open_fetch && earlier.region == hit.region && earlier.source == hit.source) {
        hit.ticket = earlier.ticket;
        hit.rank = earlier.rank | is_hit;
      }
    }
    if (hit.ticket != no_slot) {
      held_.append() = hit;
    } else {
      finish(hit, {.due = {}, .tenant = request.tenant}, {}, out);
    }
  }

  [[gnu::always_inline]] void add_miss(const Request& request, Cycles now, std::uint32_t ticket,
                                       std::uint32_t rank, Outputs& out) {
    Held& miss = held_.append();
    fill_in(miss, request, now, out);
    miss.ticket = ticket;
    miss.rank = rank;
  }

  /// Finishes the requests whose fill has been taken, none of them before `since`.
  [[gnu::noinline]] void resolve(std::span<const Fetch> fetches, Cycles since, Outputs& out) {
    Held* kept = held_.items().data();
    for (const Held& held : held_.items()) {
      const Fetch& fetch = fetches[held.ticket];
      if (fetch.due == never<Cycles>) {
        *kept++ = held;
      } else if ((held.rank & is_hit) != 0) [[unlikely]] {
        finish(held, {.due = fetch.due, .tenant = fetch.tenant}, since, out);
      } else {
        finish(held, fetch, since, out);
      }
    }
    held_.end_at(kept);
  }

  /// Moves what is queued into other memory, unless that is much to move. Every fill up to `now` has been
  /// resolved.
  void move_into(StationMemory& memory, Loan loan, Cycles now) {
    constexpr std::size_t most_moved = 4096;
    if (input.size() + held_.size() <= most_moved) {
      input.move_into(memory.input, loan);
      held_.move_into(memory.held, loan);
      finished.move_into(memory, loan);
      late_.move_into(memory.late, loan, held_.empty() ? later(now, free_from) : now);
    }
  }

  StationId number;
  /// The head of the input queue found no room in the MSHRs, and only a fill can change that.
  bool stalled = false;
  std::uint64_t accepted = 0;
  Cycles free_from{};
  Cycles last_fed{};
  /// The last cycle in which it has accepted a request as that was submitted.
  Cycles prompt_hit = never<Cycles>;
  SlidingQueue<Request> input;
  CompletionQueue finished;
  Fences fences;
  MmuStats stats;

 private:
  /// In a rank, this marks a hit that is held back behind the request of that rank.
  static constexpr std::uint32_t is_hit = 1U << 31U;

  [[gnu::always_inline]] void fill_in(Held& held, const Request& request, Cycles now, Outputs& out) const {
    held.arrival = request.arrival;
    held.accepted = now;
    held.id = request.id;
    if (out.records != nullptr) {
      const std::uint32_t place = out.records->take();
      Completion& record = (*out.records)[place];
      record.request = request;
      record.denied = false;
      held.id = place;
    }
    held.region = request.npa.value() >> region_shift_;
    held.source = request.source;
    held.sequence = static_cast<std::uint32_t>(accepted);
  }

  /// A hit's fetch has the outcome `l1_hit`.
  [[gnu::always_inline]] void finish(const Held& held, const Fetch& fetch, Cycles since, Outputs& out) {
    const Stream stream{held.region, held.source, fetch.tenant};
    const bool hit = fetch.outcome == Outcome::l1_hit;
    const Cycles done =
        late_.behind(stream, later(fetch.due + Cycles(held.rank & ~is_hit), held.accepted + latency_));
    if (Cycles(held.rank) > latency_ && !hit && ordering_ == Ordering::region) {
      late_.add(stream, done, since);
    }
    const Outcome outcome = hit || held.rank == 0 ? fetch.outcome : Outcome::l1_merge;
    const LatencyParts parts = parts_of(held.arrival, held.accepted, latency_, fetch, done);
    if (out.records != nullptr) {
      finish_record(held, fetch, outcome, parts, *out.records);
      return;
    }
    tally(out.latency).count(outcome, fetch.outcome, parts);
    if (fetch.faulted) [[unlikely]] {
      ++stats.faults;
      out.sink.on_fault(held.id);
    }
    queue({done, held.arrival, held.id, held.sequence}, held, hit);
  }

  [[gnu::always_inline]] void finish_record(const Held& held, const Fetch& fetch, Outcome outcome,
                                            const LatencyParts& parts, Pool<Completion>& records) {
    const auto place = static_cast<std::uint32_t>(held.id);
    Completion& record = records[place];
    if (fetch.faulted) [[unlikely]] {
      record.spa.reset();
    } else if (outcome != Outcome::l1_hit) {
      record.spa = Spa(record.request.npa.value()) + fetch.offset;
    }
    record.outcome = outcome;
    record.waited_for = fetch.outcome;
    record.done = held.arrival + parts.total();
    record.parts = parts;
    const Finished request{record.done, held.arrival, record.request.id, held.sequence, place};
    ordering_ == Ordering::station ? queue_in_order(request, records)
                                   : queue(request, held, outcome == Outcome::l1_hit);
  }

  [[gnu::always_inline]] void queue(const Finished& request, const Held& held, bool hit) {
    if (hit && held.ticket == no_slot && request.done == held.accepted + latency_) {
      finished.hits().append() = request;
    } else {
      finished.add(request);
    }
  }

  /// Lets out each request once all before it are out.
  [[gnu::noinline]] void queue_in_order(const Finished& request, Pool<Completion>& records) {
    const std::size_t place = request.sequence - released_;
    while (unordered_.size() <= place) {
      unordered_.push({.done = never<Cycles>});
    }
    unordered_[place] = request;
    for (; !unordered_.empty() && unordered_.front().done < never<Cycles>; unordered_.pop(), ++released_) {
      Finished& next = finished.hits().append() = unordered_.front();
      next.done = last_released_ = later(last_released_, next.done);
      Completion& record = records[next.record];
      record.parts.drain += next.done - std::exchange(record.done, next.done);
    }
  }

  Cycles latency_;
  Ordering ordering_;
  unsigned region_shift_;
  Buffer<Held> held_;  // in order of acceptance
  LateRequests late_;
  QueueGauge input_gauge_;
  Ring<Finished> unordered_;
  std::uint32_t released_ = 0;
  Cycles last_released_{};
};

}  // namespace ratsim::detail
