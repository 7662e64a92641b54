#pragma once

#include <algorithm>
#include <cstddef>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mmu/occupancy.hpp"

namespace ratsim::detail {

/// Works out the length of a first-in first-out queue from those that have left it. The queue itself cannot
/// tell, as it is filled ahead of time and in batches.
class QueueGauge {
 public:
  /// Only those that have waited need be told.
  void served(Cycles ready, Cycles now, Occupancy& occupancy) {
    // Fewer than the peak cannot raise it, so they stay even if they have left. That makes the loop
    // predictable.
    const std::size_t harmless = std::max<std::size_t>(occupancy.peak, 1) - 1;
    while (waited_until_.size() > harmless && waited_until_.front() <= ready) {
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
