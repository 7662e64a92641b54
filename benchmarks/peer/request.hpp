// A store on its way, and the ports that it passes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "paper.hpp"

namespace peer {

struct Request {
  Picoseconds tag_taken = 0;
  Address npa = 0;
  StepNumber step = 0;
  Rank source = 0;
  std::uint16_t bytes = 0;

  [[nodiscard]] Page page() const { return static_cast<Page>(npa >> Paper::page_shift); }
};

struct Translated {
  Cycle done;
  Cycle accepted;
  Request request;

  [[nodiscard]] std::pair<Cycle, Cycle> order() const { return {done, accepted}; }
};

// The far end of a link. Requests are handed over ahead of their arrival, in order of arrival.
class Receiver {
 public:
  virtual ~Receiver() = default;
  virtual void receive(const Request& request, Picoseconds arrival) = 0;
};

class Port {
 public:
  explicit Port(BytesPerNanosecond rate) : rate_(rate), full_request_time_(hold_time(Paper::request_size)) {}

  // Returns when the request leaves.
  Picoseconds serve(const Request& request, Picoseconds arrival) {
    // Nearly every request is full, which saves a division.
    const Picoseconds held =
        request.bytes == Paper::request_size ? full_request_time_ : hold_time(request.bytes);
    free_ = std::max(free_, arrival) + held;
    return free_;
  }

 private:
  [[nodiscard]] Picoseconds hold_time(std::uint64_t bytes) const {
    return (bytes * nanosecond + rate_ - 1) / rate_;
  }

  BytesPerNanosecond rate_;
  Picoseconds full_request_time_;
  Picoseconds free_ = 0;
};

}  // namespace peer
