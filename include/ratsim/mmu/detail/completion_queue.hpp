#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "ratsim/core/detail/sliding_queue.hpp"
#include "ratsim/mmu/batch.hpp"

namespace ratsim::detail {

/// A station's requests whose done cycle is known. Hits are in order as they come. The others are put in
/// order only when some of them are due, which is once a batch.
class CompletionQueue {
 public:
  [[nodiscard]] bool empty() const { return hits_.empty() && others_.empty(); }
  [[nodiscard]] Cycles next_done() const {
    return hits_.empty() ? first_other_ : earlier(hits_.front().done, first_other_);
  }

  /// For requests that are accepted later, and done no earlier, than all that have been appended here.
  [[nodiscard]] Buffer<Finished>& hits() { return hits_.back(); }

  [[gnu::always_inline]] void add(const Finished& request) {
    // Field by field, since a wider copy of fields that have just been written stalls the processor.
    Finished& place = others_.back().append();
    place.done = request.done;
    place.arrival = request.arrival;
    place.id = request.id;
    place.sequence = request.sequence;
    place.record = request.record;
    first_other_ = earlier(first_other_, request.done);
    sorted_ = false;
  }

  void move_into(StationMemory& memory, Loan loan) {
    hits_.move_into(memory.hits, loan);
    others_.move_into(memory.others, loan);
  }

  /// Hands out those that are done by `last`, in order of done cycle and acceptance.
  template <std::invocable<std::span<const Finished>> Take>
  void deliver(Cycles last, Workspace& workspace, Take&& take) {
    const std::span<const Finished> hits = done_by(last, hits_.items());
    if (first_other_ > last) {
      take(hits);
    } else if (hits.empty() && (sorted_ || others_.size() == 1)) {
      const std::span<const Finished> due = done_by(last, others_.items());
      take(due);
      others_.pop(due.size());
      first_other_ = others_.empty() ? never<Cycles> : others_.front().done;
    } else {
      const std::span<const Finished> others = sorted_ ? done_by(last, others_.items()) : others_.items();
      workspace.sorter.input().append(others);
      workspace.sorter.input().append(hits);
      others_.pop(others.size());
      const std::span<const Finished> all = break_ties(workspace.sorter.sorted());
      const std::span<const Finished> due = done_by(last, all);
      others_.back().append(all.subspan(due.size()));
      first_other_ = others_.empty() ? never<Cycles> : others_.front().done;
      sorted_ = true;
      take(due);
    }
    hits_.pop(hits.size());
  }

 private:
  [[nodiscard]] static std::span<const Finished> done_by(Cycles last, std::span<const Finished> requests) {
    return {requests.begin(),
            std::ranges::partition_point(requests, [last](const Finished& one) { return one.done <= last; })};
  }

  /// By arithmetic, as a branch on the first half could not be predicted.
  [[nodiscard]] static bool is_earlier_tie(const Finished& a, const Finished& b) {
    return (static_cast<std::uint32_t>(a.done == b.done) & ((a.sequence - b.sequence) >> 31U)) != 0;
  }

  /// The sorter sees only cycles. Those that are done together are nearly always in order already.
  static std::span<Finished> break_ties(std::span<Finished> requests) {
    for (std::size_t next = 1; next < requests.size(); ++next) {
      for (std::size_t at = next; at > 0 && is_earlier_tie(requests[at], requests[at - 1]); --at)
          [[unlikely]] {
        std::swap(requests[at], requests[at - 1]);
      }
    }
    return requests;
  }

  SlidingQueue<Finished> hits_;
  SlidingQueue<Finished> others_;
  Cycles first_other_ = never<Cycles>;
  bool sorted_ = true;
};

}  // namespace ratsim::detail
