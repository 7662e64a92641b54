// A first-in, first-out server: a port, or a GPU's copy engine.
#pragma once

#include <algorithm>
#include <deque>
#include <utility>

#include "calendar.hpp"
#include "integers.hpp"

namespace reference {

struct Service {
  Int hold = 0;  // at least 1 ps
  Int rank = 0;  // of those that come together, the lowest goes first
  bool needs_credit = false;
};

class Port {
 public:
  void enter(Int now, const Service& service, Action leave) {
    const std::pair order{now, service.rank};
    const auto place = std::ranges::upper_bound(queue_, order, {}, &Waiting::order);
    queue_.insert(place, {order, service, std::move(leave)});
  }

  void add_credits(Int credits) { credits_ += credits; }

  // Call this only when everything that comes at this instant has entered.
  void serve(Calendar& calendar) {
    if (queue_.empty() || calendar.now() < free_at_) {
      return;
    }
    const Service service = queue_.front().service;
    if (service.needs_credit) {
      if (credits_ == 0) {
        return;
      }
      --credits_;
    }
    free_at_ = calendar.now() + service.hold;
    calendar.after(service.hold, std::move(queue_.front().leave));
    queue_.pop_front();
  }

 private:
  struct Waiting {
    std::pair<Int, Int> order;  // time of entry, rank
    Service service;
    Action leave;
  };

  std::deque<Waiting> queue_;
  Int free_at_ = 0;
  Int credits_ = 0;
};

}  // namespace reference
