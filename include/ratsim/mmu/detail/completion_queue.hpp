#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>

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

  void add(const Finished& request) {
    others_.back().append() = request;
    first_other_ = earlier(first_other_, request.done);
    sorted_ = false;
  }

  /// Hands out those that are done by `last`, in order of done cycle and acceptance.
  template <std::invocable<std::span<const Finished>> Take>
  void deliver(Cycles last, Workspace& workspace, Take&& take) {
    if (first_other_ <= last && !sorted_) {
      sort(workspace);
    }
    const std::span<const Finished> hits = done_by(last, hits_.items());
    const std::span<const Finished> others =
        first_other_ <= last ? done_by(last, others_.items()) : hits.first(0);
    if (hits.empty() || others.empty()) {
      take(hits.empty() ? others : hits);
    } else {
      workspace.merged.resize(hits.size() + others.size());
      std::ranges::merge(hits, others, workspace.merged.items().begin(),
                         [](const Finished& a, const Finished& b) { return a.before(b); });
      take(workspace.merged.items());
    }
    hits_.pop(hits.size());
    if (!others.empty()) {
      others_.pop(others.size());
      first_other_ = others_.empty() ? never<Cycles> : others_.front().done;
    }
  }

 private:
  [[nodiscard]] static std::span<const Finished> done_by(Cycles last, std::span<const Finished> requests) {
    return {requests.begin(),
            std::ranges::partition_point(requests, [last](const Finished& one) { return one.done <= last; })};
  }

  void sort(Workspace& workspace) {
    const std::span<Finished> places = others_.items();
    std::size_t count = 0;
    // The sorter sees only cycles, so those that are done together are still to be put in order.
    for (const Finished& request : workspace.sorter.sorted(places)) {
      const Finished next = request;
      std::size_t at = count++;
      for (; at > 0 && next.before(places[at - 1]); --at) {
        places[at] = places[at - 1];
      }
      places[at] = next;
    }
    sorted_ = true;
  }

  SlidingQueue<Finished> hits_;
  SlidingQueue<Finished> others_;
  Cycles first_other_ = never<Cycles>;
  bool sorted_ = true;
};

}  // namespace ratsim::detail
