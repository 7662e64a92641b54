// A port that many senders share: a switch's port towards a station, or a GPU's incoming node port.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernel.hpp"
#include "paper.hpp"
#include "queues.hpp"
#include "request.hpp"

namespace peer {

template <Kernel K>
class MergingPort final : public Process {
 public:
  MergingPort(typename K::Module& owner, BytesPerNanosecond rate, Picoseconds onward_latency,
              std::uint64_t credits, Receiver& receiver)
      : credits_(credits),
        port_(rate),
        onward_latency_(onward_latency),
        receiver_(receiver),
        update_(owner, *this) {}

  // Service waits until every request of this instant is here, so the lowest sender goes
  // first.
  void arrive(const Request& request) {
    arrivals_.insert(std::ranges::upper_bound(arrivals_, request.source, {}, &Request::source), request);
    update_.request();
  }

  // Credits are announced ahead of their return and in order, so they need no events of their own.
  void return_credit(Picoseconds back) {
    if (blocked_.empty()) {
      returning_.push(back);
    } else {
      pass(blocked_.front(), back);
      blocked_.pop();
    }
  }

  void run(Picoseconds now) override {
    for (; !returning_.empty() && returning_.front() <= now; returning_.pop()) {
      ++credits_;
    }
    for (const Request& request : arrivals_) {
      if (credits_ > 0) {
        --credits_;
        pass(request, now);
      } else if (!returning_.empty()) {
        pass(request, returning_.front());
        returning_.pop();
      } else {
        blocked_.push(request);
      }
    }
    arrivals_.clear();
  }

 private:
  void pass(const Request& request, Picoseconds ready) {
    receiver_.receive(request, port_.serve(request, ready) + onward_latency_);
  }

  std::vector<Request> arrivals_;
  std::uint64_t credits_;
  Fifo<Picoseconds> returning_;
  // These wait for credits whose return is not yet known.
  Fifo<Request> blocked_;
  Port port_;
  Picoseconds onward_latency_;
  Receiver& receiver_;
  typename K::Update update_;
};

}  // namespace peer
