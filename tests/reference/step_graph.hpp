// "Steps and dependencies" of docs/timing.md: when each step starts.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "calendar.hpp"
#include "integers.hpp"
#include "pod_types.hpp"

namespace reference {

// Steps are numbered across all launches, in order of submission.
class StepGraph {
 public:
  StepGraph(const PodSettings& settings, const std::vector<Launch>& launches, Calendar& calendar,
            std::function<void(Int)> start)
      : calendar_(calendar), start_(std::move(start)) {
    for (Int k = 0; k < length(launches); ++k) {
      add_launch(settings, k, at(launches, k));
    }
    launch_followers();
  }

  // The calendar's actions point to this object.
  StepGraph(const StepGraph&) = delete;
  StepGraph& operator=(const StepGraph&) = delete;

  [[nodiscard]] const Step& step(Int index) const { return at(nodes_, index).step; }
  [[nodiscard]] Int multicast_size(Int first) const {
    Int size = 1;
    while (first + size < length(nodes_) && step(first + size).multicast_place == size) {
      ++size;
    }
    return size;
  }
  [[nodiscard]] bool finished() const { return first_incomplete_ == length(nodes_); }

  [[nodiscard]] std::vector<StepTimes> times() const {
    std::vector<StepTimes> all;
    all.reserve(nodes_.size());
    for (const Node& node : nodes_) {
      all.push_back(node.times);
    }
    return all;
  }

  // The launches, numbered from 0, that have begun since the last call.
  std::vector<Int> take_begun() { return std::exchange(begun_, {}); }

  void deliver(Int index) {
    Node& node = at(nodes_, index);
    node.times.delivered = calendar_.now();
    notify(node.after_delivery);
  }

  void complete(Int index) {
    Node& node = at(nodes_, index);
    node.times.complete = calendar_.now();
    node.complete = true;
    notify(node.after_completion);
    while (!finished() && at(nodes_, first_incomplete_).complete) {
      ++first_incomplete_;
    }
    launch_followers();
  }

 private:
  // One of the conditions of `step` is met `latency` after some event.
  struct Condition {
    Int step;
    Int latency;
  };

  struct Node {
    Step step;
    Int unmet_conditions;
    std::vector<Condition> after_delivery{};
    std::vector<Condition> after_completion{};
    StepTimes times{};
    bool complete = false;
  };

  // A launch that waits for every step before its first.
  struct Follower {
    Int launch;
    Int first_step;
    std::vector<Condition> after_launch;
  };

  static Int skew(const PodSettings& settings, Int k, Int gpu) {
    const std::uint64_t of_launch = mix(mix(as_unsigned(settings.skew_seed)) + as_unsigned(k));
    return static_cast<Int>(mix(of_launch + as_unsigned(gpu)) % as_unsigned(settings.start_skew + 1));
  }

  void add_launch(const PodSettings& settings, Int k, const Launch& launch) {
    const Int first_step = length(nodes_);
    std::vector<Condition> after_launch;
    for (const Step& added : launch.steps) {
      const Int index = length(nodes_);
      after_launch.push_back(
          {index, settings.launch_latency + skew(settings, k, added.source) + added.earliest});
      for (const Wait& wait : added.waits) {
        if (wait.step < 0 || first_step + wait.step >= index) {
          throw std::invalid_argument("a step can wait only for an earlier step of its launch");
        }
        Node& earlier = at(nodes_, first_step + wait.step);
        (wait.for_delivery ? earlier.after_delivery : earlier.after_completion)
            .push_back({index, wait.immediate ? 0 : settings.step_latency});
      }
      nodes_.push_back({added, 1 + length(added.waits)});
    }
    if (launch.at) {
      calendar_.after(*launch.at, [this, k, after_launch] { begin(k, after_launch); });
    } else {
      followers_.push_back({k, first_step, after_launch});
    }
  }

  void launch_followers() {
    while (!followers_.empty() && followers_.front().first_step <= first_incomplete_) {
      begin(followers_.front().launch, followers_.front().after_launch);
      followers_.erase(followers_.begin());
    }
  }

  void begin(Int launch, const std::vector<Condition>& after_launch) {
    begun_.push_back(launch);
    notify(after_launch);
  }

  void notify(const std::vector<Condition>& conditions) {
    for (const Condition& condition : conditions) {
      calendar_.after(condition.latency, [this, index = condition.step] {
        if (--at(nodes_, index).unmet_conditions == 0) {
          start_(index);
        }
      });
    }
  }

  Calendar& calendar_;
  std::function<void(Int)> start_;
  std::vector<Node> nodes_;
  std::vector<Follower> followers_;
  std::vector<Int> begun_;
  Int first_incomplete_ = 0;
};

}  // namespace reference
