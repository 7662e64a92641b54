// A station's port into the local fabric, which takes requests as their translations are done.
#pragma once

#include "kernel.hpp"
#include "merging_port.hpp"
#include "paper.hpp"
#include "queues.hpp"
#include "request.hpp"
#include "shared_mmu.hpp"

namespace peer {

template <Kernel K>
class FabricPort final : public Process {
 public:
  FabricPort(typename K::Module& owner, SharedMmu<K>& mmu, Receiver& memory, MergingPort<K>& switch_port)
      : mmu_(mmu), memory_(memory), switch_port_(switch_port), alarm_(owner, *this) {}

  void add_hit(const Translated& hit) {
    hits_.push(hit);
    alarm_.set(edge_of(hit.done));
  }

  void add_miss(const Translated& miss) {
    misses_.push(miss);
    alarm_.set(edge_of(miss.done));
  }

  void run(Picoseconds now) override {
    const Cycle cycle = cycle_at_or_after(now);
    // An answer of this very cycle may release a request that goes first.
    mmu_.catch_up(cycle);
    while (!hits_.empty() || !misses_.empty()) {
      const bool hit_first =
          misses_.empty() || (!hits_.empty() && hits_.front().order() < misses_.top().order());
      const Translated& next = hit_first ? hits_.front() : misses_.top();
      if (next.done > cycle) {
        alarm_.set(edge_of(next.done));
        return;
      }
      const Picoseconds departure = port_.serve(next.request, now);
      memory_.receive(next.request, departure + Paper::fabric_latency);
      switch_port_.return_credit(departure + Paper::link_latency);
      if (hit_first) {
        hits_.pop();
      } else {
        misses_.pop();
      }
    }
  }

 private:
  SharedMmu<K>& mmu_;
  Receiver& memory_;
  MergingPort<K>& switch_port_;
  Port port_{Paper::link_bandwidth};
  // Hits are done in order of acceptance, so they need no heap.
  Fifo<Translated> hits_;
  EarliestFirst<Translated> misses_;
  typename K::Alarm alarm_;
};

}  // namespace peer
