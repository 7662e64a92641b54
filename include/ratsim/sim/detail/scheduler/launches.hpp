#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "ratsim/sim/detail/scheduler/launch.hpp"

namespace ratsim::detail {

/// The launches that have parts left. There can be thousands, as a workload may hold others.
class Launches {
 public:
  /// When a part is next due.
  [[nodiscard]] Picoseconds next_time() const { return next_time_; }

  void add(Launch launch) {
    if (!launch.done()) {
      next_time_ = earlier(next_time_, launch.due());
      by_time_.emplace(launch.due(), launch.next_order());
      by_order_.emplace(launch.next_order(), std::move(launch));
    }
  }

  [[nodiscard]] Launch remove_first_due() { return remove(by_time_.begin()->second); }

  /// Whether a launch's next part is due before the step of this order starts.
  [[nodiscard]] bool due_before_start_of(std::uint64_t order) const {
    const auto found = by_order_.upper_bound(order);
    return found != by_order_.end() && found->second.due_before_start_of(order);
  }
  [[nodiscard]] Launch remove_due_before_start_of(std::uint64_t order) { return remove(order + 1); }

 private:
  [[nodiscard]] Launch remove(std::uint64_t from_order) {
    Launch launch = std::move(by_order_.extract(by_order_.lower_bound(from_order)).mapped());
    by_time_.erase({launch.due(), launch.next_order()});
    next_time_ = by_time_.empty() ? never<Picoseconds> : by_time_.begin()->first;
    return launch;
  }

  std::map<std::uint64_t, Launch> by_order_;
  std::set<std::pair<Picoseconds, std::uint64_t>> by_time_;
  Picoseconds next_time_ = never<Picoseconds>;
};

}  // namespace ratsim::detail
