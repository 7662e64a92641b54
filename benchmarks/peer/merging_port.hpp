// A port that many senders share: a switch's port towards a station, or a GPU's incoming node port.
#pragma once

#include <algorithm>
#include <vector>

#include "kernel.hpp"
#include "paper.hpp"
#include "request.hpp"

namespace peer {

template <Kernel K>
class MergingPort final : public Process {
 public:
  MergingPort(typename K::Module& owner, BytesPerNanosecond rate, Picoseconds onward_latency,
              Receiver& receiver)
      : port_(rate), onward_latency_(onward_latency), receiver_(receiver), update_(owner, *this) {}

  // Service waits until every request of this instant is here, so the lowest sender goes
  // first.
  void arrive(const Request& request) {
    arrivals_.insert(std::ranges::upper_bound(arrivals_, request.source, {}, &Request::source), request);
    update_.request();
  }

  void run(Picoseconds now) override {
    for (const Request& request : arrivals_) {
      receiver_.receive(request, port_.serve(request, now) + onward_latency_);
    }
    arrivals_.clear();
  }

 private:
  std::vector<Request> arrivals_;
  Port port_;
  Picoseconds onward_latency_;
  Receiver& receiver_;
  typename K::Update update_;
};

}  // namespace peer
