#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/min_heap.hpp"
#include "ratsim/core/detail/pool.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mmu/detail/hit_stream.hpp"
#include "ratsim/mmu/detail/messages.hpp"
#include "ratsim/mmu/detail/records.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/mmu/mshr.hpp"
#include "ratsim/mmu/policy.hpp"
#include "ratsim/mmu/tlb.hpp"

namespace ratsim::detail {

/// One station's input queue, L1 and MSHRs: steps 2 and 5 of a cycle. It hands out its completions in
/// order of done cycle and then of acceptance.
template <MmuPolicy Policy>
class Station {
 public:
  explicit Station(const Config& config)
      : l1_(l1_spec(config)),
        latency_(checked_nonzero_cycles("l1.latency", config.l1.latency, checked_clock(config))),
        mshrs_({.registers = checked_count("l1.mshrs", config.l1.mshrs),
                .targets = checked_count("l1.mshr_targets", config.l1.mshr_targets)}) {}

  [[nodiscard]] Cycles latency() const { return latency_; }
  [[nodiscard]] std::size_t queued() const { return input_.size(); }
  [[nodiscard]] Cycles last_queued() const {
    return input_.empty() ? Cycles{} : input_[input_.size() - 1].arrival;
  }
  [[nodiscard]] bool idle() const { return input_.empty() && mshrs_.empty() && !has_finished(); }

  void enqueue(const Request& request) {
    input_.insert_sorted(request, [](const Request& a, const Request& b) { return a.arrival < b.arrival; });
  }

  /// The requests are in order, and none arrives before one that is queued.
  void enqueue_in_order(std::span<const Request> requests) { input_.push(requests); }

  /// The station must be idle.
  void trim() {
    input_ = {};
    hits_ = {};
    mshrs_.trim();
  }

  void receive(const Answer& answer) {
    answers_.insert_sorted(answer, [](const Answer& a, const Answer& b) { return a.before(b); });
  }

  [[nodiscard]] Cycles next_accept() const {
    return input_.empty() || stalled_ ? never<Cycles> : later(free_from_, input_.front().arrival);
  }
  [[nodiscard]] Cycles next_answer() const { return answers_.empty() ? never<Cycles> : answers_.front().due; }
  [[nodiscard]] Cycles next_done() const {
    return earlier(hits_.empty() ? never<Cycles> : hits_.front().accepted.cycle + latency_,
                   drain_order_.empty() ? never<Cycles> : drain_order_.top().done);
  }

  /// Runs the cycles before `end`. Every answer that is due in them must have been received.
  template <std::invocable<const Miss&> OnMiss>
  [[gnu::flatten]] void run(Cycles end, const TableLayout& layout, OnMiss&& on_miss) {
    while (true) {
      const Cycles stop = earlier(end, next_answer());
      for (Cycles now = next_accept(); now < stop; now = next_accept()) {
        try_accept(now, layout, on_miss);
      }
      if (stop == end) {
        return;
      }
      take_answers(stop);
    }
  }

  [[gnu::noinline]] void take_answers(Cycles last) {
    for (; next_answer() <= last; answers_.pop()) {
      const Answer& answer = answers_.front();
      if (answer.translation) {
        l1_.fill(answer.page, *answer.translation);
      }
      const Drain drain{.waiters = mshrs_.release(answer.page), .earliest = answer.due, .answer = answer};
      drain_order_.push(head_of(drain, drains_.add(drain)));
      stalled_ = false;
      free_from_ = later(free_from_, answer.due);
    }
  }

  /// Hands out the completions that are done by `last`.
  template <CompletionSink Sink>
  [[gnu::noinline]] void deliver(Cycles last, MmuStats& stats, Sink& sink) {
    while (next_done() <= last) {
      if (drain_order_.empty() || (!hits_.empty() && first_hit().before(drain_order_.top()))) {
        const Hit& hit = hits_.front();
        const Completion record = hit_record(hit.accepted.request, hit.accepted.cycle, latency_, hit.spa);
        hits_.pop();
        count_hits(stats, record.parts.input_queue, latency_);
        sink(record);
      } else {
        deliver_drained(stats, sink);
      }
    }
  }

  /// Lends `body` the station's `HitStream`. No miss may be outstanding.
  template <std::invocable<HitStream<Policy>&> Body>
  void stream_hits(const TableLayout& layout, MmuStats& stats, Body&& body) {
    HitStream<Policy> stream(l1_, latency_, free_from_, layout, stats);
    body(stream);
    free_from_ = stream.end();
  }

  /// Completes the leading requests that hit, if no miss is outstanding, and returns how many they are.
  template <CompletionSink Sink>
  std::size_t run_ahead(std::span<const Request> requests, const TableLayout& layout, MmuStats& stats,
                        Sink& sink) {
    std::size_t count = 0;
    if (mshrs_.empty()) {
      stream_hits(layout, stats, [&](HitStream<Policy>& hits) {
        for (const Request& request : requests) {
          const Translation* found = hits.accept(request.npa, request.tenant, request.arrival);
          if (found == nullptr) {
            return;
          }
          if (has_finished()) [[unlikely]] {
            deliver(hits.done(), stats, sink);
          }
          sink(hit_record(request, hits.accepted(), latency_, found->apply(request.npa)));
          ++count;
        }
      });
    }
    return count;
  }

  /// The same for the requests in the input queue.
  template <CompletionSink Sink>
  void run_ahead_queued(const TableLayout& layout, MmuStats& stats, Sink& sink) {
    while (!input_.empty()) {
      const std::span<const Request> block = input_.front_block();
      const std::size_t count = run_ahead(block, layout, stats, sink);
      input_.pop(count);
      if (count < block.size()) {
        return;
      }
    }
  }

 private:
  struct Hit {
    Accepted accepted{};
    Spa spa{};
  };
  /// An answered MSHR, which lets out one request a cycle.
  struct Drain {
    typename Mshr<Accepted>::Waiters waiters;
    Cycles earliest;
    Answer answer;
  };
  struct Head {
    Cycles done;
    Cycles accepted;
    std::uint32_t drain;

    [[nodiscard]] bool before(const Head& other) const {
      return done != other.done ? done < other.done : accepted < other.accepted;
    }
  };

  [[nodiscard]] bool has_finished() const { return !hits_.empty() || !drain_order_.empty(); }

  [[nodiscard]] Head first_hit() const {
    const Cycles accepted = hits_.front().accepted.cycle;
    return {.done = accepted + latency_, .accepted = accepted, .drain = no_slot};
  }

  [[nodiscard]] Head head_of(const Drain& drain, std::uint32_t slot) const {
    const Cycles accepted = mshrs_.front(drain.waiters).cycle;
    return {.done = later(drain.earliest, accepted + latency_), .accepted = accepted, .drain = slot};
  }

  template <std::invocable<const Miss&> OnMiss>
  void try_accept(Cycles now, const TableLayout& layout, OnMiss& on_miss) {
    const Request& request = input_.front();
    const PageKey page = layout.page_of(request.npa, request.tenant);
    if (const Translation* found = l1_.lookup(page)) {
      hits_.push({.accepted = {request, now}, .spa = found->apply(request.npa)});
    } else if (const MshrResult result = mshrs_.hold(page, {request, now}); result == MshrResult::opened) {
      on_miss(
          Miss{.ready = now + latency_, .page = page, .station = request.station, .source = request.source});
    } else if (result != MshrResult::merged) {
      stalled_ = true;
      return;
    }
    input_.pop();
    free_from_ = now + 1_cycles;
  }

  template <CompletionSink Sink>
  [[gnu::always_inline]] void deliver_drained(MmuStats& stats, Sink& sink) {
    const Head head = drain_order_.top();
    Drain& drain = drains_[head.drain];
    const bool merged = drain.earliest != drain.answer.due;
    const Completion record =
        miss_record(mshrs_.front(drain.waiters), latency_, drain.answer, merged, head.done);
    mshrs_.pop(drain.waiters);
    drain.earliest += 1_cycles;
    if (drain.waiters.empty()) {
      drains_.remove(head.drain);
      drain_order_.pop();
    } else {
      drain_order_.replace_top(head_of(drain, head.drain));
    }
    count_miss(stats, record);
    sink(record);
  }

  Tlb<typename Policy::L1Replacement, typename Policy::L1Index> l1_;
  Cycles latency_;
  Cycles free_from_{};
  // The head of the input queue found no room in the MSHRs, and only an answer can change that.
  bool stalled_ = false;
  Ring<Request> input_;
  Ring<Hit> hits_;
  MinHeap<Head> drain_order_;
  Mshr<Accepted> mshrs_;
  Ring<Answer> answers_;
  Pool<Drain> drains_;
};

}  // namespace ratsim::detail
