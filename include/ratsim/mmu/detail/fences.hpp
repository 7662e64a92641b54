#pragma once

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
  /// Of the first command, given how many requests the station has accepted.
  [[nodiscard]] std::uint64_t requests_ahead(std::uint64_t accepted) const {
    return queue_.empty() ? UINT64_MAX : queue_.front().behind - accepted;
  }
  [[nodiscard]] bool at_head(std::uint64_t accepted) const { return requests_ahead(accepted) == 0; }
  [[nodiscard]] Cycles head_arrival() const { return queue_.front().arrival; }
  [[nodiscard]] Cycles held_until() const { return held_until_; }
  [[nodiscard]] std::uint64_t completed() const { return completed_; }

  /// It is at the head once the station has accepted `behind` requests in all.
  void add(const Scope& scope, Cycles now, std::uint64_t behind) { queue_.push({scope, now, behind}); }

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
  std::uint64_t completed_ = 0;
};

}  // namespace ratsim::detail
