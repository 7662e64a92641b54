// The acknowledgements on their way back from one port of a destination.
#pragma once

#include <vector>

#include "kernel.hpp"
#include "paper.hpp"
#include "queues.hpp"
#include "request.hpp"
#include "scheduler.hpp"
#include "sender.hpp"

namespace peer {

// The senders of one switch plane, or all node links, and what has come back to them.
template <Kernel K>
struct Plane {
  std::vector<Sender<K>*> senders_by_rank;
  Picoseconds round_trip_sum = 0;
};

template <Kernel K>
class ReturnPath final : public Process, public Receiver {
 public:
  ReturnPath(typename K::Module& owner, Plane<K>& plane, Scheduler<K>& scheduler, Picoseconds network_latency)
      : plane_(plane),
        scheduler_(scheduler),
        latency_(2 * Paper::fabric_latency + Paper::memory_latency + network_latency),
        alarm_(owner, *this) {}

  // The arrival is at the destination's memory.
  void receive(const Request& request, Picoseconds arrival) override {
    in_flight_.push({arrival + latency_, request.tag_taken, request.source});
    alarm_.set(arrival + latency_);
    scheduler_.request_served(request.step, arrival + Paper::memory_latency, arrival + latency_);
  }

  // Tags are interchangeable, so the order of simultaneous acknowledgements does not matter.
  void run(Picoseconds now) override {
    for (; !in_flight_.empty() && in_flight_.front().arrival <= now; in_flight_.pop()) {
      plane_.round_trip_sum += now - in_flight_.front().tag_taken;
      plane_.senders_by_rank[in_flight_.front().source]->free_tag();
    }
    if (!in_flight_.empty()) {
      alarm_.set(in_flight_.front().arrival);
    }
  }

 private:
  struct Acknowledgement {
    Picoseconds arrival;
    Picoseconds tag_taken;
    Rank source;
  };

  Plane<K>& plane_;
  Scheduler<K>& scheduler_;
  Picoseconds latency_;
  Fifo<Acknowledgement> in_flight_;
  typename K::Alarm alarm_;
};

}  // namespace peer
