#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/buffer.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/mix.hpp"
#include "ratsim/core/detail/pool.hpp"
#include "ratsim/fabric/port.hpp"
#include "ratsim/sim/detail/scheduler/busy_time.hpp"
#include "ratsim/sim/detail/scheduler/flows.hpp"
#include "ratsim/sim/detail/scheduler/launches.hpp"
#include "ratsim/sim/detail/scheduler/step_queue.hpp"
#include "ratsim/sim/detail/scheduler/waiters.hpp"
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

  [[nodiscard]] Transfer transfer(std::uint32_t step) const { return steps_[step].transfer(); }
  void prefetch(std::uint32_t step) const { prefetch_after(steps_[step], 0); }
  [[nodiscard]] Feedback feedback(std::uint32_t step) const { return steps_[step].feedback(); }
  [[nodiscard]] Picoseconds next_time() const { return earlier(events_.next_time(), launches_.next_time()); }
  [[nodiscard]] std::uint64_t left() const { return submitted_ - completed_; }
  [[nodiscard]] Picoseconds communication_time() const { return communication_.total(); }

  void omit_deliveries() { omits_deliveries_ = true; }

  void submit(std::uint64_t id, const Transfer& transfer, Picoseconds now) {
    LiveStep step(transfer);
    step.id = id;
    step.order = submitted_++;
    step.ready += now;
    add(step);
  }

  void launch(const Workload& workload, std::uint64_t first_id, Picoseconds now) {
    const Launch::Options options{first_id, submitted_, now + launch_latency_, skew_,
                                  mix(mix(seed_) + launched_++)};
    submitted_ += workload.size();
    if (workload.size() > 0) {
      take_part(Launch(workload, options));
    }
  }

  void schedule(const News& news) {
    for (const std::uint32_t step : news.faults) {
      ++faults_[step];
    }
    const std::span<const Notice> notices = news.notices;
    for (const Milestone milestone : {Milestone::delivered, Milestone::complete}) {
      for (std::size_t at = 0; at < notices.size(); ++at) {
        prefetch(notices[std::min(at + 16, notices.size() - 1)].step);
        if (const Notice& notice = notices[at];
            notice.milestone == milestone && is_heard(notice.step, milestone)) {
          check_time(notice.time);
          events_.stage(Event(notice.time, steps_[notice.step].order, notice.step, milestone));
        }
      }
      events_.merge_staged();
    }
  }

  /// Handles what is due at `next_time()`. A milestone goes to `reached`, and a transfer for the network to
  /// `starts`. Returns whether it was that.
  [[nodiscard]] bool handle_next(std::vector<StepEvent>& reached, Buffer<Start>& starts) {
    if (launches_.next_time() <= events_.next_time()) [[unlikely]] {
      take_part(launches_.remove_first_due());
      return false;
    }
    const Event event = events_.pop();
    prefetch_ahead(event);
    if (!event.milestone()) {
      return start(event, starts);
    }
    reach(event, *event.milestone(), reached);
    return false;
  }

 private:
  using Event = StepQueue::Event;

  [[gnu::noinline]] void take_part(Launch launch) {
    if (steps_.size() + launch.next_size() > max_steps) {
      throw InputError(fmt::format("more than {} steps have been launched and are not complete", max_steps));
    }
    steps_.make_room(launch.next_size());
    steps_.tidy_for(launch.next_size());
    // A larger part would not stay in the host's cache.
    if (constexpr std::size_t most_fetched = 4096; launch.awaitable().size() <= most_fetched) {
      for (const std::uint32_t step : launch.awaitable()) {
        prefetch(step);
      }
    }
    std::optional<Launch> inner =
        launch.take_part([this](const LiveStep& step) { return add(step); },
                         [this](std::uint32_t step, std::uint32_t slot, const Dependency& dependency) {
                           LiveStep& awaited = steps_[slot];
                           awaited.await(*dependency.until);
                           waiters_.add(awaited.waiters, Waiter(step, dependency));
                         });
    launches_.add(std::move(launch));
    if (inner) {
      launches_.add(std::move(*inner));
    }
  }

  [[nodiscard]] bool is_heard(std::uint32_t step, Milestone milestone) const {
    return milestone == Milestone::complete || !omits_deliveries_ || feedback(step).delivery_awaited;
  }

  std::uint32_t add(const LiveStep& step) {
    steps_.prefetch_ahead(8);
    const std::uint32_t slot = steps_.add(step);
    schedule_if_ready(slot);
    return slot;
  }

  /// An event leads to a step, that to its waiters, and those to other steps, so each is fetched in its turn.
  void prefetch_ahead(const Event& last) {
    const NearlySorted<Event>& queue = events_.of_kind(last);
    const Event* const far = queue.upcoming(12);
    if (far == nullptr) {
      return;
    }
    prefetch(far->step);
    waiters_.prefetch(steps_[queue.upcoming(8)->step].waiters);
    if (const std::uint32_t waiter = waiters_.any_step(steps_[queue.upcoming(4)->step].waiters);
        waiter != no_slot) {
      prefetch(waiter);
    }
  }

  void reach(const Event& event, Milestone milestone, std::vector<StepEvent>& reached) {
    const LiveStep& step = steps_[event.step];
    const bool complete = milestone == Milestone::complete;
    reached.push_back(
        {step.id, milestone, event.time, faults_.empty() ? 0 : faults_of(event.step, complete), step.ready});
    if (!complete && !step.feedback().delivery_awaited) {
      return;
    }
    const std::span<const Waiter> waiters = waiters_.read(step.waiters, complete);
    for (std::size_t at = 0; at < waiters.size(); ++at) {
      prefetch(waiters[std::min(at + 12, waiters.size() - 1)].step());
      if (const Waiter waiter = waiters[at]; waiter.until() == milestone) {
        LiveStep& dependent = steps_[waiter.step()];
        dependent.ready = later(dependent.ready, event.time + (waiter.immediate() ? 0_ps : step_latency_));
        --dependent.waiting;
        schedule_if_ready(waiter.step());
      }
    }
    if (complete) {
      if (step.communicates()) {
        communication_.end(step.ready, event.time);
      }
      steps_.remove(event.step);
      ++completed_;
    }
  }

  [[nodiscard, gnu::noinline]] std::uint64_t faults_of(std::uint32_t step, bool for_the_last_time) {
    const auto found = faults_.find(step);
    if (found == faults_.end()) {
      return 0;
    }
    return for_the_last_time ? faults_.extract(found).mapped() : found->second;
  }

  void schedule_if_ready(std::uint32_t step) {
    if (steps_[step].waiting == 0) {
      events_.push(steps_[step].ready, steps_[step].order, step, std::nullopt);
    }
  }

  bool start(const Event& event, Buffer<Start>& starts) {
    if (launches_.due_before_start_of(event.order())) [[unlikely]] {
      take_part(launches_.remove_due_before_start_of(event.order()));
    }
    const LiveStep& step = steps_[event.step];
    if (step.communicates()) {
      communication_.begin();
    }
    Picoseconds end = event.time;
    if (step.is_delay()) {
      end += step.duration();
    } else if (const Transfer moved = step.transfer(); moved.bytes > 0_B) {
      if (moved.leaves_gpu()) {
        starts.append() = {.time = event.time,
                           .order = event.order(),
                           .step = event.step,
                           .rank = moved.source * max_gpus + (moved.routed_to() - moved.source) % max_gpus};
        return true;
      }
      if (copy_rate_) {
        end = copy_engines_[moved.source].pass(event.time, serialisation_time(moved.bytes, *copy_rate_));
      }
    }
    check_time(end);
    if (is_heard(event.step, Milestone::delivered)) {
      events_.push(end, event.order(), event.step, Milestone::delivered);
    }
    events_.push(end, event.order(), event.step, Milestone::complete);
    return false;
  }

  Picoseconds launch_latency_;
  Picoseconds skew_;
  Picoseconds step_latency_;
  std::uint32_t seed_;
  std::optional<BitsPerSecond> copy_rate_;
  std::vector<Port> copy_engines_;
  Pool<LiveStep> steps_;
  Waiters waiters_;
  StepQueue events_;
  std::unordered_map<std::uint32_t, std::uint64_t> faults_;  // of the steps that have any
  std::uint64_t submitted_ = 0;
  std::uint64_t completed_ = 0;
  std::uint64_t launched_ = 0;
  Launches launches_;
  BusyTime communication_;
  bool omits_deliveries_ = false;
};

}  // namespace ratsim::detail
