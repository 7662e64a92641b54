// The requests on their way from one sender's port to the ports where they merge with those of others.
#pragma once

#include "kernel.hpp"
#include "merging_port.hpp"
#include "paper.hpp"
#include "queues.hpp"
#include "request.hpp"

namespace peer {

template <Kernel K>
class Wire final : public Process {
 public:
  explicit Wire(typename K::Module& owner) : alarm_(owner, *this) {}

  void carry(const Request& request, MergingPort<K>& destination, Picoseconds arrival) {
    if (in_flight_.empty()) {
      alarm_.set(arrival);
    }
    in_flight_.push({arrival, &destination, request});
  }

  void run(Picoseconds now) override {
    for (; !in_flight_.empty() && in_flight_.front().arrival <= now; in_flight_.pop()) {
      in_flight_.front().destination->arrive(in_flight_.front().request);
    }
    if (!in_flight_.empty()) {
      alarm_.set(in_flight_.front().arrival);
    }
  }

 private:
  struct InFlight {
    Picoseconds arrival;
    MergingPort<K>* destination;
    Request request;
  };

  Fifo<InFlight> in_flight_;
  typename K::Alarm alarm_;
};

}  // namespace peer
