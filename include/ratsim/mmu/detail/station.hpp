#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "ratsim/mmu/detail/completion_queue.hpp"
#include "ratsim/mmu/detail/fences.hpp"
#include "ratsim/mmu/detail/prefetch_unit.hpp"
#include "ratsim/mmu/detail/tally.hpp"

namespace ratsim::detail {

/// One station's queues and counts. Its `L1Cache` moves requests from the first queue to the last.
struct Station {
  Station(StationId own_number, Cycles shootdown_latency) : number(own_number), fences(shootdown_latency) {}

  [[nodiscard]] bool idle() const {
    return input.empty() && finished.empty() && fences.empty() && !wants_prefetch();
  }
  [[nodiscard]] bool wants_prefetch() const { return prefetch && prefetch->wants_any(); }
  [[nodiscard]] Cycles next_request() const {
    return input.empty() || stalled ? never<Cycles> : later(free_from, input.front().arrival);
  }
  [[nodiscard]] Cycles last_queued() const { return input.empty() ? Cycles{} : input.items().back().arrival; }

  [[nodiscard]] Tally tally(Histogram& latency) { return {&stats, &latency, &input_gauge}; }

  /// It goes behind those that arrive no later.
  void enqueue(const Request& request) {
    const bool last = request.arrival >= last_queued();
    input.back().append() = request;
    if (const std::span<Request> all = input.items(); !last) {
      std::rotate(std::ranges::upper_bound(all.first(all.size() - 1), request.arrival, {}, &Request::arrival),
                  all.first(all.size() - 1).end(), all.end());
    }
  }

  void shoot_down(const Scope& scope, Cycles now) {
    const std::span<const Request> all = input.items();
    const auto behind = std::ranges::upper_bound(all, now, {}, &Request::arrival);
    fences.add(scope, now, accepted + static_cast<std::uint64_t>(behind - all.begin()));
  }

  /// Under `mmu.ordering=station`: lets out each request, with its record, once all before it are out.
  void finish_in_order(const Finished& request, Pool<Completion>& records) {
    const std::size_t place = static_cast<std::uint32_t>(request.sequence - released);
    while (unordered.size() <= place) {
      unordered.push({.done = never<Cycles>});
    }
    unordered[place] = request;
    for (; !unordered.empty() && unordered.front().done < never<Cycles>; unordered.pop(), ++released) {
      Finished& next = finished.hits().append() = unordered.front();
      next.done = last_done = later(last_done, next.done);
      Completion& record = records[next.record];
      record.parts.drain += next.done - std::exchange(record.done, next.done);
    }
  }

  StationId number;
  /// The head of the input queue found no room in the MSHRs, and only a fill can change that.
  bool stalled = false;
  std::uint64_t accepted = 0;
  Cycles free_from{};
  /// Of all the requests whose done cycle is known.
  Cycles last_done{};
  Cycles last_fed{};
  SlidingQueue<Request> input;
  CompletionQueue finished;
  Cloned<PrefetchUnit>
      prefetch;  // none unless it is needed: it is large, and a pod has thousands of stations
  Fences fences;
  Ring<Finished> unordered;
  std::uint32_t released = 0;
  QueueGauge input_gauge;
  MmuStats stats;
};

}  // namespace ratsim::detail
