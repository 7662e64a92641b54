// A level that holds misses back: it lets one through to the walkers in each interval.
#pragma once

#include <algorithm>
#include <deque>
#include <ratsim/mmu/link_mmu.hpp>

namespace parts {
using namespace ratsim;

class WalkLimiter {
 public:
  explicit WalkLimiter(Setup& setup) : interval_(setup.latency("limiter.interval", 20_ns, "Between walks")) {}

  void request(Miss miss, LevelPort& /*port*/) {
    miss.ready = std::max(miss.ready, free_from_);
    free_from_ = miss.ready + interval_;
    held_.push_back(miss);
  }

  [[nodiscard]] std::optional<Cycles> next_event() const {
    return held_.empty() ? std::nullopt : std::optional(held_.front().ready);
  }

  void step(LevelPort& port) {
    for (; next_event() == port.now(); held_.pop_front()) {
      port.pass(held_.front());
    }
  }

  void invalidate(const Scope& /*scope*/) {}

 private:
  Cycles interval_;
  Cycles free_from_{};
  std::deque<Miss> held_;
};

struct WithWalkLimiter : DefaultPolicy {
  using ExtraLevels = WalkLimiter;
};

}  // namespace parts
