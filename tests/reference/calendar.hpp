// The pod's present time, and what is due later.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "integers.hpp"

namespace reference {

using Action = std::function<void()>;

class Calendar {
 public:
  [[nodiscard]] Int now() const { return now_; }

  void after(Int delay, Action action) { due_.emplace(now_ + delay, std::move(action)); }

  // Runs all that is due now in the order it was added, including what these actions add with no delay.
  void run_due() {
    while (!due_.empty() && due_.begin()->first == now_) {
      const Action action = std::move(due_.begin()->second);
      due_.erase(due_.begin());
      action();
    }
  }

  // Moves to the next action, or to `limit` if that comes first.
  void advance(Int limit) { now_ = due_.empty() ? limit : std::min(limit, due_.begin()->first); }

 private:
  Int now_ = 0;
  std::multimap<Int, Action> due_;
};

}  // namespace reference
