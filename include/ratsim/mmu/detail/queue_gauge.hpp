#pragma once

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mmu/occupancy.hpp"

namespace ratsim::detail {

/// Works out the length of a first-in first-out queue from those that have left it. The queue itself cannot
/// tell, as it is filled ahead of time and in batches.
class QueueGauge {
 public:
  /// Only those that have waited need be told.
  void served(Cycles ready, Cycles now, Occupancy& occupancy) {
    while (!waited_until_.empty() && waited_until_.front() <= ready) {
      waited_until_.pop();
    }
    waited_until_.push(now);
    occupancy.reach(waited_until_.size());
    occupancy.hold(ready, now);
  }

 private:
  Ring<Cycles> waited_until_;
};

}  // namespace ratsim::detail
