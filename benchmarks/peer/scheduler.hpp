// Starts each step of a table once the steps that it waits for allow it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "input.hpp"
#include "kernel.hpp"
#include "paper.hpp"
#include "queues.hpp"

namespace peer {

class Network {
 public:
  virtual ~Network() = default;
  virtual void send(StepNumber number, const Step& store) = 0;
};

template <Kernel K>
class Scheduler final : public Process {
 public:
  Scheduler(K& kernel, const StepTable& table, Network& network)
      : steps_(table.steps),
        network_(network),
        progress_(steps_.size()),
        first_dependent_(steps_.size() + 1),
        dependents_(table.dependencies.size()),
        module_(kernel),
        alarm_(module_, *this) {
    // A counting sort groups the dependencies by the step that they wait for.
    for (const Dependency& dependency : table.dependencies) {
      ++first_dependent_[dependency.earlier];
      ++progress_[dependency.later].waits;
    }
    std::partial_sum(first_dependent_.begin(), first_dependent_.end(), first_dependent_.begin());
    for (const Dependency& dependency : table.dependencies) {
      dependents_[--first_dependent_[dependency.earlier]] = dependency;
    }
    for (StepNumber number = 0; number < steps_.size(); ++number) {
      progress_[number].ready = steps_[number].earliest;
      if (progress_[number].waits == 0) {
        starts_.push({steps_[number].earliest, number});
      }
    }
    set_alarm();
  }

  // Both times are still ahead, so what waits for them starts on an alarm that was set in the past.
  void request_served(StepNumber number, Picoseconds written, Picoseconds acknowledged) {
    Progress& progress = progress_[number];
    progress.delivered = std::max(progress.delivered, written);
    progress.complete = std::max(progress.complete, acknowledged);
    if (--progress.requests == 0) {
      finish(number, progress.delivered, progress.complete);
      set_alarm();
    }
  }

  void run(Picoseconds now) override {
    while (!starts_.empty() && starts_.top().time <= now) {
      const StepNumber number = starts_.top().step;
      starts_.pop();
      start(number, now);
    }
    set_alarm();
  }

  [[nodiscard]] Picoseconds last_completion() const { return last_completion_; }

 private:
  struct Progress {
    Picoseconds ready = 0;
    Picoseconds delivered = 0;
    Picoseconds complete = 0;
    std::uint64_t requests = 0;
    std::uint32_t waits = 0;
  };

  // The senders put transfers that start together in order, so ties need no rule here.
  struct Start {
    Picoseconds time;
    StepNumber step;

    [[nodiscard]] Picoseconds order() const { return time; }
  };

  void start(StepNumber number, Picoseconds now) {
    const Step& step = steps_[number];
    // The preset's local copies take no time.
    if (step.bytes == 0 || step.source == step.destination) {
      finish(number, now + step.duration, now + step.duration);
    } else {
      progress_[number].requests = regions_of(step.npa, step.bytes);
      network_.send(number, step);
    }
  }

  void finish(StepNumber number, Picoseconds delivered, Picoseconds complete) {
    last_completion_ = std::max(last_completion_, complete);
    for (std::size_t index = first_dependent_[number]; index < first_dependent_[number + 1]; ++index) {
      const Dependency& dependency = dependents_[index];
      Progress& waiting = progress_[dependency.later];
      waiting.ready = std::max(waiting.ready, dependency.until_delivered ? delivered : complete);
      if (--waiting.waits == 0) {
        starts_.push({waiting.ready, dependency.later});
      }
    }
  }

  void set_alarm() {
    if (!starts_.empty()) {
      alarm_.set(starts_.top().time);
    }
  }

  const std::vector<Step>& steps_;
  Network& network_;
  std::vector<Progress> progress_;
  std::vector<std::size_t> first_dependent_;
  std::vector<Dependency> dependents_;
  EarliestFirst<Start> starts_;
  Picoseconds last_completion_ = 0;
  typename K::Module module_;
  typename K::Alarm alarm_;
};

}  // namespace peer
