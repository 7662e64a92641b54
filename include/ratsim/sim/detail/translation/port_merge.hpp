#pragma once

#include <span>
#include <vector>

#include "ratsim/core/detail/buffer.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/fabric/router.hpp"
#include "ratsim/mmu/request.hpp"

namespace ratsim::detail {

/// Joins the planes of one GPU's split stations. One plane's queue may be worked out further ahead than
/// another's, so requests wait here until nothing can come before them.
class PortMerge {
 public:
  explicit PortMerge(const Router& router)
      : stations_(router.stations()), queues_(router.planes() > stations_ ? router.planes() : 0) {}

  [[nodiscard]] bool needed() const { return !queues_.empty(); }

  void add(StationId plane, std::span<const Request> requests) { queues_[plane].push(requests); }

  [[nodiscard]] Cycles first_arrival() const {
    Cycles first = never<Cycles>;
    for (const Ring<Request>& queue : queues_) {
      first = earlier(first, arrival_of(queue));
    }
    return first;
  }

  /// A station's requests that arrive before `end`. They lie in `merged`.
  [[nodiscard]] std::span<const Request> take(StationId station, Cycles end, Buffer<Request>& merged) {
    merged.resize(0);
    while (true) {
      Ring<Request>* first = &queues_[station];
      for (StationId plane = station + stations_; plane < queues_.size(); plane += stations_) {
        first = arrival_of(queues_[plane]) < arrival_of(*first) ? &queues_[plane] : first;
      }
      if (arrival_of(*first) >= end) {
        return merged.items();
      }
      merged.append() = first->front();
      first->pop();
    }
  }

 private:
  [[nodiscard]] static Cycles arrival_of(const Ring<Request>& queue) {
    return queue.empty() ? never<Cycles> : queue.front().arrival;
  }

  StationId stations_;
  std::vector<Ring<Request>> queues_;
};

}  // namespace ratsim::detail
