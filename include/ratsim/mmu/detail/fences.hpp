#pragma once

#include <cstddef>
#include <cstdint>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/core/scope.hpp"

namespace ratsim::detail {

/// The shootdown commands in one station's input queue. They are kept beside it, by how many requests are
/// ahead.
class Fences {
 public:
  explicit Fences(Cycles latency) : hold_(later(latency, 1_cycles)) {}

  /// None is queued or holds the station.
  [[nodiscard]] bool empty() const { return queue_.empty() && held_until_ == never<Cycles>; }
  [[nodiscard]] bool at_head() const { return !queue_.empty() && queue_.front().behind == taken_; }
  [[nodiscard]] Cycles head_arrival() const { return queue_.front().arrival; }
  [[nodiscard]] Cycles held_until() const { return held_until_; }
  [[nodiscard]] std::uint64_t completed() const { return completed_; }

  void add(const Scope& scope, Cycles now, std::size_t requests_ahead) {
    queue_.push({scope, now, taken_ + requests_ahead});
  }
  /// To be called for each request that leaves the queue while this is not empty.
  void count_request() { ++taken_; }

  [[nodiscard]] Scope accept(Cycles now) {
    const Scope scope = queue_.front().scope;
    queue_.pop();
    release(now);
    held_until_ = now + hold_;
    return scope;
  }

  void release(Cycles now) {
    if (held_until_ <= now) {
      held_until_ = never<Cycles>;
      ++completed_;
    }
  }

 private:
  struct Fence {
    Scope scope;
    Cycles arrival;
    std::uint64_t behind;
  };

  Ring<Fence> queue_;
  Cycles held_until_ = never<Cycles>;
  Cycles hold_;
  std::uint64_t taken_ = 0;
  std::uint64_t completed_ = 0;
};

}  // namespace ratsim::detail
