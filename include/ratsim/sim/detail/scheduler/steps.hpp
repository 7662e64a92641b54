#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/mix.hpp"
#include "ratsim/core/detail/nearly_sorted.hpp"
#include "ratsim/core/detail/pool.hpp"
#include "ratsim/fabric/port.hpp"
#include "ratsim/sim/detail/scheduler/flows.hpp"
#include "ratsim/sim/detail/scheduler/lookahead.hpp"
#include "ratsim/sim/step_event.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::detail {

/// A transfer that is ready for the network.
struct Start {
  Picoseconds time;
  std::uint64_t order;
  std::uint32_t step;
  /// By source, and then by destination from the next GPU up.
  std::uint32_t rank;
};

/// The GPUs' side of a pod: launches, dependencies, delays and local copies.
class Steps {
 public:
  Steps(const Config& config, GpuId gpus)
      : launch_latency_(checked_time("gpu.launch_latency", config.gpu.launch_latency, checked_clock(config))),
        skew_(checked_time("gpu.start_skew", config.gpu.start_skew, checked_clock(config))),
        step_latency_(checked_time("gpu.step_latency", config.gpu.step_latency, checked_clock(config))),
        seed_(config.gpu.skew_seed),
        copy_rate_(checked_rate("gpu.copy_bandwidth", config.gpu.copy_bandwidth)),
        copy_engines_(gpus) {}

  [[nodiscard]] const Transfer& transfer(std::uint32_t step) const {
    return std::get<Transfer>(steps_[step].work);
  }
  [[nodiscard]] Feedback feedback(std::uint32_t step) const {
    return {.delivery_awaited = steps_[step].delivery_waiters != no_slot,
            .completion_awaited = steps_[step].completion_waiters != no_slot};
  }
  [[nodiscard]] Picoseconds next_time() const {
    return events_[first_].empty() ? never<Picoseconds> : events_[first_].top().time;
  }

  /// Those that are not complete.
  [[nodiscard]] std::size_t size() const { return steps_.size(); }

  void submit(std::uint64_t id, const Transfer& transfer, Picoseconds now) {
    add(id, transfer, now + transfer.earliest, 0);
  }

  void launch(const Workload& workload, std::uint64_t first_id, Picoseconds now) {
    const std::uint64_t launch_seed = mix(mix(seed_) + launches_++);
    const auto start_of = [&](GpuId gpu) {
      return now + launch_latency_ +
             Picoseconds(mix(launch_seed + gpu) % static_cast<std::uint64_t>(skew_.count() + 1));
    };
    std::vector<std::uint32_t> slots(workload.size());
    steps_.make_room(workload.size());
    for (StepId step = 0; step < workload.size(); ++step) {
      const std::span<const Dependency> after = workload.dependencies(step);
      if (const Transfer* moved = workload.transfer(step)) {
        slots[step] = add(first_id + step, *moved, start_of(moved->source) + moved->earliest, after.size());
      } else if (const Delay* delay = workload.delay(step)) {
        slots[step] = add(first_id + step, *delay, start_of(delay->gpu) + delay->earliest, after.size());
      }
      for (const Dependency& dependency : after) {
        std::uint32_t& first = steps_[slots[dependency.step]].first_waiter(*dependency.until);
        first = waiters_.add({.step = slots[step], .next = first, .immediate = dependency.immediate});
      }
    }
  }

  void schedule(const Notice& notice) {
    check_time(notice.time);
    push({.time = notice.time,
          .order = steps_[notice.step].order,
          .step = notice.step,
          .milestone = notice.milestone});
    steps_[notice.step].faults = notice.faults;
  }

  /// Handles the event at `next_time()`. A milestone goes to `reached`; a transfer for the network is
  /// returned.
  [[nodiscard]] std::optional<Start> handle_next(std::vector<StepEvent>& reached) {
    const Event event = events_[first_].top();
    events_[first_].pop();
    if (const Event* soon = events_[first_].upcoming()) {
      prefetch_after(steps_[soon->step], 0);
      prefetch_after(steps_[soon->step], sizeof(Step) - 1);
    }
    for (std::size_t kind = 0; kind < events_.size(); ++kind) {
      consider(kind);
    }
    if (!event.milestone) {
      return start(event);
    }
    Step& step = steps_[event.step];
    reached.push_back({.id = step.id,
                       .milestone = *event.milestone,
                       .time = event.time,
                       .faults = step.faults,
                       .started = step.ready});
    for (std::uint32_t link = step.first_waiter(*event.milestone); link != no_slot;
         link = waiters_[link].next) {
      const Waiter& waiter = waiters_[link];
      Step& dependent = steps_[waiter.step];
      dependent.ready = std::max(dependent.ready, event.time + (waiter.immediate ? 0_ps : step_latency_));
      --dependent.waiting;
      schedule_if_ready(waiter.step);
      waiters_.remove(link);
    }
    if (event.milestone == Milestone::complete) {
      steps_.remove(event.step);
    }
    return std::nullopt;
  }

 private:
  struct Step {
    Work work;
    std::uint64_t id;
    std::uint64_t order;
    Picoseconds ready;
    std::size_t waiting;
    std::uint64_t faults = 0;
    std::uint32_t delivery_waiters = no_slot;
    std::uint32_t completion_waiters = no_slot;

    std::uint32_t& first_waiter(Milestone milestone) {
      return milestone == Milestone::delivered ? delivery_waiters : completion_waiters;
    }
  };
  struct Waiter {
    std::uint32_t step;
    std::uint32_t next;
    bool immediate;
  };
  struct Event {
    Picoseconds time;
    std::uint64_t order;
    std::uint32_t step;
    std::optional<Milestone> milestone;  // empty for the start

    // A step waits only for earlier ones, so within an instant this order also has causes before effects.
    [[nodiscard]] bool before(const Event& other) const {
      if (time != other.time) {
        return time < other.time;
      }
      return order != other.order ? order < other.order : milestone < other.milestone;
    }
  };

  std::uint32_t add(std::uint64_t id, const Work& work, Picoseconds earliest, std::size_t waiting) {
    const std::uint32_t step =
        steps_.add({.work = work, .id = id, .order = submitted_++, .ready = earliest, .waiting = waiting});
    schedule_if_ready(step);
    return step;
  }

  void push(const Event& event) {
    const std::size_t kind = event.milestone ? 1 + static_cast<std::size_t>(*event.milestone) : 0;
    events_[kind].push(event);
    consider(kind);
  }

  void consider(std::size_t kind) {
    if (!events_[kind].empty() &&
        (events_[first_].empty() || events_[kind].top().before(events_[first_].top()))) {
      first_ = kind;
    }
  }

  void schedule_if_ready(std::uint32_t step) {
    if (steps_[step].waiting == 0) {
      push(
          {.time = steps_[step].ready, .order = steps_[step].order, .step = step, .milestone = std::nullopt});
    }
  }

  std::optional<Start> start(const Event& event) {
    Picoseconds end = event.time;
    if (const Delay* delay = std::get_if<Delay>(&steps_[event.step].work)) {
      end += delay->duration;
    } else if (const Transfer& moved = transfer(event.step); moved.bytes > 0_B) {
      if (moved.source != moved.destination) {
        return Start{.time = event.time,
                     .order = event.order,
                     .step = event.step,
                     .rank = moved.source * max_gpus + (moved.destination - moved.source) % max_gpus};
      }
      if (copy_rate_) {
        end = copy_engines_[moved.source].pass(event.time, serialisation_time(moved.bytes, *copy_rate_));
      }
    }
    schedule({.step = event.step, .milestone = Milestone::delivered, .time = end});
    schedule({.step = event.step, .milestone = Milestone::complete, .time = end});
    return std::nullopt;
  }

  Picoseconds launch_latency_;
  Picoseconds skew_;
  Picoseconds step_latency_;
  std::uint32_t seed_;
  std::optional<BitsPerSecond> copy_rate_;
  std::vector<Port> copy_engines_;
  Pool<Step> steps_;
  Pool<Waiter> waiters_;
  // Starts, deliveries and completions. Each kind comes nearly in order.
  std::array<NearlySorted<Event>, 3> events_;
  std::size_t first_ = 0;
  std::uint64_t submitted_ = 0;
  std::uint64_t launches_ = 0;
};

}  // namespace ratsim::detail
