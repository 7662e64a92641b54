#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "ratsim/mmu/detail/bare_request.hpp"
#include "ratsim/mmu/detail/fetches.hpp"
#include "ratsim/mmu/detail/station.hpp"

namespace ratsim::detail {

/// The queues of a plain `Station`, for batches that need no records: steps 2 and 5 on that station's L1.
/// Accepting a request only notes which fetch it waits for. Done cycles are worked out and put in order once
/// a batch.
class BareQueues {
  struct Wait {
    std::uint32_t fetch = 0;
    std::uint32_t rank = 0;
  };
  struct Held {
    Cycles ready;
    Cycles arrival;
    std::uint64_t id;
    Wait wait;
  };

 public:
  struct Room {
    Buffer<BareRequest> input;
    Buffer<BareDone> hits;
    Buffer<Held> held;
  };
  explicit BareQueues(const MshrSpec& spec)
      : registers_(spec.registers), targets_(spec.targets.value_or(UINT32_MAX)) {}

  /// Requests are appended in order of arrival.
  [[nodiscard]] Buffer<BareRequest>& input() { return own_.input; }

  [[nodiscard]] bool idle() const { return own_.input.empty() && own_.hits.empty() && own_.held.empty(); }

  /// Moves what is queued into the memory of `room`, which gets ours in return, unless that is much to move.
  void move_house(Room& room) {
    if (own_.input.size() + own_.hits.size() + own_.held.size() <= most_moved) {
      room.input.assign(own_.input.items().subspan(std::exchange(taken_, 0)));
      room.hits.assign(own_.hits.items());
      room.held.assign(own_.held.items());
      std::swap(room, own_);
    }
  }

  void prefetch() const { fetches_.prefetch(); }

  [[gnu::always_inline]] void receive(const Answer& answer) {
    const std::uint32_t number = answer.miss.ticket;
    Fetch& fetch = fetches_[number];
    fetch.due = answer.due;
    fetch.lookup_start = answer.lookup_start;
    fetch.lookup_end = answer.lookup_end;
    fetch.walk_start = answer.walk_start;
    fetch.walk_end = answer.walk_end;

    fetch.faulted = !answer.translation;

    answers_.insert_sorted(
        {answer.due, answer.lookup_order, number, answer.outcome, answer.translation.value_or(Translation{})},
        [](const Due& a, const Due& b) {
          return a.cycle != b.cycle ? a.cycle < b.cycle : a.order < b.order;
        });
  }

  /// The next cycle with an acceptance or an answer.
  [[nodiscard]] Cycles next_step(Cycles free_from) const {
    return earlier(next_answer(), stalled_ || taken_ == own_.input.size()
                                      ? never<Cycles>
                                      : later(free_from, own_.input[taken_].arrival));
  }

  [[nodiscard]] Cycles next_done() const {
    Cycles first = own_.hits.empty() ? never<Cycles> : own_.hits[0].done;
    for (const Held& held : own_.held.items()) {
      first = earlier(first, done_of(held, fetches_.data()[held.wait.fetch]));
    }
    return first;
  }

  /// Runs the cycles before `end`. Every answer that is due in them must have been received.
  template <MmuPolicy Policy>
  [[gnu::noinline, gnu::flatten]] void run(Cycles end, Station<Policy>& station, StationId number,
                                           unsigned page_shift, MmuStats& stats, Buffer<Miss>& misses,
                                           BareHost& host) {
    const Cycles latency = station.latency();
    auto& l1 = station.plain_l1();
    const BareRequest* request = own_.input.items().data() + taken_;
    const BareRequest* const last = own_.input.items().data() + own_.input.size();
    BareDone* const first_hit = own_.hits.room_for(own_.input.size() - taken_);
    BareDone* hit = first_hit;
    std::uint64_t queued = 0;
    Held* held = own_.held.room_for(own_.input.size() - taken_);
    Cycles free_from = station.free_from();
    for (Cycles stop = earlier(end, next_answer());; stop = earlier(end, next_answer())) {
      for (const BareRequest* const until = stalled_ ? request : last; request != until; ++request) {
        const Cycles now = later(free_from, request->arrival);
        if (now >= stop) {
          break;
        }
        const auto report = [&](std::uint32_t fetch) {
          misses.append() = {.ready = now + latency,
                             .query = {Npa(request->page.page().count() << page_shift),
                                       request->page.tenant(), host.source_of(request->id)},
                             .station = number,
                             .ticket = fetch};
        };
        if (l1.lookup(request->page) != nullptr) {
          *hit++ = {now + latency, request->arrival, request->id};
          if (now != request->arrival) [[unlikely]] {
            ++queued;
            count_queued_hit(stats, now - request->arrival, latency);
          }
        } else if (const Wait wait = hold(request->page, report); wait.fetch != no_slot) [[likely]] {
          *held++ = {now + latency, request->arrival, request->id, wait};
        } else {
          stalled_ = true;
          break;
        }
        free_from = now + 1_cycles;
      }
      if (stop == end) {
        break;
      }
      take_answer(l1, latency, stats);
      free_from = later(free_from, stop);
    }
    taken_ = static_cast<std::size_t>(request - own_.input.items().data());
    count_hits(stats, {}, latency, static_cast<std::uint64_t>(hit - first_hit) - queued);
    own_.hits.end_at(hit);
    own_.held.end_at(held);
    station.resume_from(free_from);
  }

  /// With no miss outstanding nothing can change the L1, so the requests that hit need not wait for their
  /// turn.
  template <MmuPolicy Policy>
  void run_ahead(Station<Policy>& station, MmuStats& stats) {
    for (; fetches_.open_count() == 0 && taken_ < own_.input.size() &&
           station.plain_l1().lookup(own_.input[taken_].page) != nullptr;
         ++taken_) {
      const BareRequest& request = own_.input[taken_];
      const Cycles now = later(station.free_from(), request.arrival);
      own_.hits.append() = {now + station.latency(), request.arrival, request.id};
      count_hits(stats, now - request.arrival, station.latency());
      station.resume_from(now + 1_cycles);
    }
  }

  /// Counts and returns the requests that nothing can come before, given that all cycles before `end` have
  /// been run.
  template <MmuPolicy Policy>
  [[nodiscard]] std::span<const BareDone> deliver(Cycles end, const Station<Policy>& station, MmuStats& stats,
                                                  Room& scratch, DoneSorter& sorter, BareHost& host) {
    if (2 * taken_ >= own_.input.size()) {
      own_.input.drop_front(std::exchange(taken_, 0));
    }
    const Cycles latency = station.latency();
    const Cycles limit =
        fetches_.open_count() == 0 ? later(end, station.free_from() + latency + 1_cycles) : end;
    // Of a hit and a miss that are done together, the miss was accepted first.
    take_held(limit, latency, stats, scratch.held, sorter.input(), host);
    const bool only_hits = sorter.input().empty();
    take_hits(limit, sorter.input());
    for (; !answered_.empty() && (own_.held.empty() || answered_.front().all_done < limit); answered_.pop()) {
      fetches_.forget(answered_.front().fetch);
    }
    return only_hits ? sorter.unsorted() : sorter.sorted();
  }

 private:
  static constexpr std::size_t most_moved = 2048;

  struct Answered {
    Cycles all_done;
    std::uint32_t fetch;
  };
  struct Due {
    Cycles cycle;
    std::uint64_t order;
    std::uint32_t fetch;
    Outcome outcome;
    /// Of no bytes for a fault.
    Translation translation;
  };

  [[nodiscard]] static Cycles done_of(const Held& held, const Fetch& fetch) {
    return later(fetch.due + Cycles(held.wait.rank), held.ready);
  }

  [[nodiscard]] Cycles next_answer() const {
    return answers_.empty() ? never<Cycles> : answers_.front().cycle;
  }

  /// The fetch is `no_slot` if the MSHRs have no room.
  template <std::invocable<std::uint32_t> OnOpened>
  [[nodiscard]] Wait hold(PageKey page, OnOpened&& on_opened) {
    if (const std::uint32_t number = fetches_.find(page); number != no_slot) {
      std::uint32_t& waiters = fetches_.register_of(number).waiters;
      return waiters < targets_ ? Wait{number, waiters++} : Wait{no_slot};
    }
    if (fetches_.open_count() == registers_) {
      return {no_slot};
    }
    const std::uint32_t number = fetches_.open(page);
    on_opened(number);
    return {number};
  }

  template <ReplacementPolicy Replacement, SetIndexPolicy Index>
  void take_answer(Tlb<Replacement, Index>& l1, Cycles latency, MmuStats& stats) {
    const Due& answer = answers_.front();
    const auto [page, next, waiters] = fetches_.register_of(answer.fetch);
    if (answer.translation.bytes > 0_B) [[likely]] {
      l1.fill_absent(page, answer.translation);
    }
    fetches_.close(answer.fetch);
    ++stats.outcomes[answer.outcome];
    stats.outcomes[Outcome::l1_merge] += waiters - 1;
    stats.merged_into[answer.outcome] += waiters - 1;
    answered_.push({answer.cycle + later(Cycles(waiters), latency), answer.fetch});
    answers_.pop();
    stalled_ = false;
  }

  void take_hits(Cycles limit, Buffer<BareDone>& out) {
    const std::span<const BareDone> hits = own_.hits.items();
    const std::span due(hits.begin(), std::ranges::partition_point(
                                          hits, [limit](const BareDone& hit) { return hit.done < limit; }));
    out.end_at(std::ranges::copy(due, out.room_for(due.size())).out);
    own_.hits.drop_front(due.size());
  }

  [[gnu::noinline, gnu::flatten]] void take_held(Cycles limit, Cycles latency, MmuStats& stats,
                                                 Buffer<Held>& scratch, Buffer<BareDone>& out,
                                                 BareHost& host) {
    const Fetch* const fetches = fetches_.data();
    BareDone* const first = out.room_for(own_.held.size());
    BareDone* place = first;
    Held* kept = own_.held.items().data();
    Held* const due = scratch.room_for(own_.held.size());
    Held* last_due = due;
    // By arithmetic, as a branch here could not be predicted.
    for (const Held& held : own_.held.items()) {
      const std::ptrdiff_t is_due = done_of(held, fetches[held.wait.fetch]) < limit ? 1 : 0;
      *last_due = held;
      *kept = held;
      last_due += is_due;
      kept += 1 - is_due;
    }

    // Sums of the moments at which the parts end, which may wrap, as only their differences are used.
    std::array<std::uint64_t, 7> ends{};
    for (const Held& held : std::span(due, last_due)) {
      const Fetch& fetch = fetches[held.wait.fetch];
      const Cycles done = done_of(held, fetch);
      const Cycles looked_up = later(fetch.lookup_end, held.ready);
      ends[0] += ticks(held.arrival);
      ends[1] += ticks(held.ready);
      ends[2] += ticks(later(fetch.lookup_start, held.ready));
      ends[3] += ticks(looked_up);
      ends[4] += ticks(later(fetch.walk_start, looked_up));
      ends[5] += ticks(later(fetch.walk_end, looked_up));
      ends[6] += ticks(done);

      stats.latency.add(done - held.arrival);
      *place++ = {done, held.arrival, held.id};
      if (fetch.faulted) [[unlikely]] {
        ++stats.faults;
        host.fault(held.id);
      }
    }
    own_.held.end_at(kept);
    out.end_at(place);

    count_parts(stats.parts, latency * (place - first), ends);
  }

  static void count_parts(LatencyParts& parts, Cycles in_l1, const std::array<std::uint64_t, 7>& ends) {
    parts.input_queue += Cycles(ends[1] - ends[0]) - in_l1;
    parts.l1 += in_l1;
    parts.l2_queue += Cycles(ends[2] - ends[1]);
    parts.l2 += Cycles(ends[3] - ends[2]);
    parts.walker_queue += Cycles(ends[4] - ends[3]);
    parts.walk += Cycles(ends[5] - ends[4]);
    parts.drain += Cycles(ends[6] - ends[5]);
  }

  std::uint32_t registers_;
  std::uint32_t targets_;
  Room own_;
  std::size_t taken_ = 0;
  bool stalled_ = false;

  Fetches fetches_;
  Ring<Due> answers_;
  Ring<Answered> answered_;
};

}  // namespace ratsim::detail
