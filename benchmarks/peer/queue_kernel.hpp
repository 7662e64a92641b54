// The yardstick: one std::priority_queue and a loop.
#pragma once

#include <queue>
#include <utility>
#include <vector>

#include "kernel.hpp"
#include "paper.hpp"

namespace peer {

class QueueKernel {
 public:
  struct Module {
    explicit Module(QueueKernel& owner) : kernel(owner) {}

    QueueKernel& kernel;
  };

  class Alarm {
   public:
    Alarm(Module& owner, Process& process) : kernel_(owner.kernel), process_(process) {}

    void set(Picoseconds time) {
      if (time < due_) {
        due_ = time;
        kernel_.events_.push({time, this});
      }
    }

    void ring(Picoseconds now) {
      // An alarm that was brought forward leaves its old event behind.
      if (now == due_) {
        due_ = never;
        process_.run(now);
      }
    }

   private:
    QueueKernel& kernel_;
    Process& process_;
    Picoseconds due_ = never;
  };

  class Update {
   public:
    Update(Module& owner, Process& process) : kernel_(owner.kernel), process_(process) {}

    void request() {
      if (!std::exchange(requested_, true)) {
        kernel_.updates_.push_back(this);
      }
    }

    void perform(Picoseconds now) {
      requested_ = false;
      process_.run(now);
    }

   private:
    QueueKernel& kernel_;
    Process& process_;
    bool requested_ = false;
  };

  void run() {
    while (!events_.empty()) {
      const Picoseconds now = events_.top().time;
      while (!events_.empty() && events_.top().time == now) {
        Alarm* const alarm = events_.top().alarm;
        events_.pop();
        alarm->ring(now);
      }
      for (Update* const update : updates_) {
        update->perform(now);
      }
      updates_.clear();
    }
  }

 private:
  struct Event {
    Picoseconds time;
    Alarm* alarm;
  };

  struct Later {
    bool operator()(const Event& a, const Event& b) const { return a.time > b.time; }
  };

  std::priority_queue<Event, std::vector<Event>, Later> events_;
  std::vector<Update*> updates_;
};

}  // namespace peer
