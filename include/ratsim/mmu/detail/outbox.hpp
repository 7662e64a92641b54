#pragma once

#include <cstdint>

#include "ratsim/core/detail/min_heap.hpp"
#include "ratsim/core/detail/pool.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mmu/detail/messages.hpp"
#include "ratsim/mmu/detail/records.hpp"
#include "ratsim/mmu/mshr.hpp"

namespace ratsim::detail {

/// A station's requests whose done cycle is known. It hands them out in order of that and then of acceptance.
/// Those that missed stay in the storage of the MSHRs until then.
class Outbox {
 public:
  using Mshrs = Mshr<Accepted>;

  explicit Outbox(Cycles latency) : latency_(latency) {}

  [[nodiscard]] bool empty() const { return hits_.empty() && drain_order_.empty(); }
  [[nodiscard]] Cycles next_done() const {
    return earlier(hits_.empty() ? never<Cycles> : hits_.front().accepted.cycle + latency_,
                   drain_order_.empty() ? never<Cycles> : drain_order_.top().done);
  }
  /// When the last of the answered MSHRs so far is empty, but for the L1's latency.
  [[nodiscard]] Cycles drained_by() const { return drained_by_; }

  /// It must be empty.
  void trim() { hits_ = {}; }

  void add_hit(const Accepted& accepted, Spa spa) { hits_.push({accepted, spa}); }

  void add_answered(const Answer& answer, Mshrs::Waiters waiters, Mshrs& mshrs) {
    drained_by_ = later(drained_by_, answer.due + Cycles(waiters.size() - 1));
    Drain drain{.waiters = waiters, .earliest = answer.due, .answer = answer};
    if (answer.miss.cause != Cause::demand) {
      mshrs.pop(drain.waiters);
      drain.earliest += 1_cycles;
    }
    if (!drain.waiters.empty()) {
      drain_order_.push(head_of(drain, drains_.add(drain), mshrs));
    }
  }

  /// Hands out the completions that are done by `last`.
  template <CompletionSink Sink>
  [[gnu::noinline]] void deliver(Cycles last, Mshrs& mshrs, MmuStats& stats, Sink& sink) {
    while (next_done() <= last) {
      if (drain_order_.empty() || (!hits_.empty() && first_hit().before(drain_order_.top()))) {
        const Hit& hit = hits_.front();
        const Completion record = hit_record(hit.accepted.request, hit.accepted.cycle, latency_, hit.spa);
        hits_.pop();
        count_hits(stats, record.parts.input_queue, latency_);
        sink(record);
      } else {
        deliver_drained(mshrs, stats, sink);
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
    Mshrs::Waiters waiters;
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

  [[nodiscard]] Head first_hit() const {
    const Cycles accepted = hits_.front().accepted.cycle;
    return {.done = accepted + latency_, .accepted = accepted, .drain = no_slot};
  }

  [[nodiscard]] Head head_of(const Drain& drain, std::uint32_t slot, const Mshrs& mshrs) const {
    const Cycles accepted = mshrs.front(drain.waiters).cycle;
    return {.done = later(drain.earliest, accepted + latency_), .accepted = accepted, .drain = slot};
  }

  template <CompletionSink Sink>
  [[gnu::always_inline]] void deliver_drained(Mshrs& mshrs, MmuStats& stats, Sink& sink) {
    const Head head = drain_order_.top();
    Drain& drain = drains_[head.drain];
    const bool merged = drain.earliest != drain.answer.due;
    const Completion record =
        miss_record(mshrs.front(drain.waiters), latency_, drain.answer, merged, head.done);
    mshrs.pop(drain.waiters);
    drain.earliest += 1_cycles;
    if (drain.waiters.empty()) {
      drains_.remove(head.drain);
      drain_order_.pop();
    } else {
      drain_order_.replace_top(head_of(drain, head.drain, mshrs));
    }
    count_miss(stats, record);
    sink(record);
  }

  Cycles latency_;
  Cycles drained_by_{};
  Ring<Hit> hits_;
  MinHeap<Head> drain_order_;
  Pool<Drain> drains_;
};

}  // namespace ratsim::detail
