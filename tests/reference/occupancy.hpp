// How full the queues, MSHRs and walkers have been, counted after every cycle.
#pragma once

#include <algorithm>
#include <array>

#include "integers.hpp"

namespace reference {

struct Occupancy {
  Int peak = 0;
  Int entry_cycles = 0;

  // Once for each queue or pool of this kind.
  void count(Int entries) {
    peak = std::max(peak, entries);
    entry_cycles += entries;
  }
};

struct Occupancies {
  Occupancy input_queue{};
  Occupancy l1_mshrs{};
  Occupancy l2_queue{};
  Occupancy l2_mshrs{};
  Occupancy walker_queue{};
  Occupancy walkers{};
};

inline constexpr std::array occupancy_kinds{&Occupancies::input_queue,  &Occupancies::l1_mshrs,
                                            &Occupancies::l2_queue,     &Occupancies::l2_mshrs,
                                            &Occupancies::walker_queue, &Occupancies::walkers};

inline Occupancies& operator+=(Occupancies& sum, const Occupancies& more) {
  for (const auto kind : occupancy_kinds) {
    (sum.*kind).peak = std::max((sum.*kind).peak, (more.*kind).peak);
    (sum.*kind).entry_cycles += (more.*kind).entry_cycles;
  }
  return sum;
}

// How many have become ready by cycle `t`, in a queue that has those first.
template <class Queue, class Item>
Int ready_by(Int t, const Queue& queue, Int Item::* ready) {
  return queue.empty() ? 0 : std::ranges::upper_bound(queue, t, {}, ready) - queue.begin();
}

}  // namespace reference
