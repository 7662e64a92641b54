#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/sim/detail/network/network.hpp"
#include "ratsim/sim/detail/pod_engine.hpp"
#include "ratsim/sim/detail/scheduler/steps.hpp"
#include "ratsim/sim/detail/translation/layout_guide.hpp"

namespace ratsim::detail {

/// Starts steps as their dependencies end, and has the network carry their transfers epoch by epoch.
class EpochEngine final : public PodEngine {
 public:
  EpochEngine(const MmuModel& model, const Config& config, const PodOptions& options, bool observed)
      : gpus_(checked_gpus(options.gpus)),
        network_(model, config, options, observed),
        steps_(config, gpus_),
        config_(config),
        prepares_(!options.free_translation &&
                  (config.shootdown.at_launch || config.prefetch.guide != GuideSource::none)) {
    if (config.multipath.balance) {
      throw ConfigError("multipath.balance",
                        "needs the whole workload; give the pod what balance_paths returns");
    }
    const Clock clock(config.mmu.clock);
    if (const Picoseconds to_commit = Path::of(config, Link::scale_up).to_memory;
        config.speculation.entries > 0 && clock.time(config.speculation.window) > to_commit) {
      throw ConfigError(
          "speculation.window",
          fmt::format("would let a store commit before its check; the local fabric and memory take {}",
                      to_string(to_commit)));
    }
  }

  [[nodiscard]] GpuId gpus() const override { return gpus_; }
  [[nodiscard]] Picoseconds now() const override { return now_; }

  [[nodiscard]] AnyLinkMMU& mmu(GpuId gpu) override {
    check_gpu(gpu, gpus_);
    return network_.mmu(gpu);
  }
  [[nodiscard]] const AnyLinkMMU& mmu(GpuId gpu) const override {
    check_gpu(gpu, gpus_);
    return network_.mmu(gpu);
  }

  [[nodiscard]] AnyLinkMMU& mmu_at_rest(GpuId gpu) override {
    check_gpu(gpu, gpus_);
    if (!idle()) {
      throw InputError("a pod takes a shootdown, a grant or a guide only while it is idle");
    }
    return network_.mmu_at_rest(gpu, now_);
  }

  void map_all() override {
    for (GpuId gpu = 0; gpu < gpus_; ++gpu) {
      network_.mmu(gpu).map_all();
    }
  }

  void omit_deliveries() override { steps_.omit_deliveries(); }

  void submit(std::uint64_t id, const Transfer& transfer) override {
    check_transfer(transfer, gpus_);
    if (transfer.in_switch()) {
      throw InputError("a multicast has several steps, so launch it in a workload");
    }
    check_reach(transfer);
    steps_.submit(id, transfer, now_);
  }

  void launch(const Workload& workload, std::uint64_t first_id) override {
    if (workload.gpus() > gpus_) {
      throw InputError(fmt::format("the workload has {} GPUs, but the pod only {}", workload.gpus(), gpus_));
    }
    check_reach(workload.furthest());
    if (prepares_) {
      prepare_mmus(workload);
    }
    steps_.launch(workload, first_id, now_);
  }

  [[nodiscard]] std::uint64_t steps_left() const override { return steps_.left(); }

  [[nodiscard]] std::optional<Picoseconds> next_event() const override {
    const Picoseconds next = std::min(steps_.next_time(), events_known());
    return next < never<Picoseconds> ? std::optional(std::max(next, now_)) : std::nullopt;
  }

  std::span<const StepEvent> advance(Picoseconds time, const BatchObserver& observer) override {
    check_time(time);
    if (time < now_) {
      throw InputError(fmt::format("cannot advance from {} back to {}", to_string(now_), to_string(time)));
    }
    run_until(time, {}, observer);
    return arrive_at(time, observer);
  }

  void drain(const EventSink& on_events, const BatchObserver& observer) override {
    Picoseconds last = now_;
    const auto hand_out = [&] {
      const Picoseconds certain = std::min(events_known(), steps_.next_time());
      const auto end =
          std::ranges::partition_point(events_, [&](const StepEvent& event) { return event.time < certain; });
      last = end == events_.begin() ? last : end[-1].time;
      on_events({events_.begin(), end});
      events_.erase(events_.begin(), end);
    };
    run_until(never<Picoseconds> - 1_ps, hand_out, observer);
    arrive_at(last, observer);
  }

  [[nodiscard]] Picoseconds communication_time() const override { return steps_.communication_time(); }

  [[nodiscard]] PathTimes path_times() const override {
    const Flows& flows = network_.planes().flows();
    return {flows.shared_nanoseconds(Link::scale_up) + flows.shared_nanoseconds(Link::node),
            flows.shared_nanoseconds(Link::host), flows.shared_nanoseconds(Link::network)};
  }

  void end_warmup() override { network_.end_warmup(); }

  [[nodiscard]] PodStats stats() const override { return network_.stats(); }

  [[nodiscard]] std::uint64_t requests_served() const override { return network_.planes().requests_served(); }

  [[nodiscard]] Counters short_cuts_taken() const override { return network_.short_cuts_taken(); }

 private:
  [[nodiscard]] bool idle() const { return !next_event(); }

  void prepare_mmus(const Workload& workload) {
    const LayoutGuide layout(workload, config_);
    const GuideSource source = config_.prefetch.guide;
    for (GpuId gpu = 0; gpu < gpus_; ++gpu) {
      AnyLinkMMU& rested = mmu_at_rest(gpu);
      if (config_.shootdown.at_launch) {
        rested.shoot_down({});
      }
      for (StationId station = 0; source != GuideSource::none && station < config_.pod.stations; ++station) {
        rested.guide(station, source == GuideSource::layout ? layout.streams(gpu, station)
                                                            : rested.take_profile(station));
      }
    }
  }

  void check_reach(const Transfer& transfer) const { network_.layout().check(transfer.npa, transfer.bytes); }

  [[nodiscard]] Picoseconds first_start() const {
    return starts_.empty() ? never<Picoseconds> : starts_[0].time;
  }
  [[nodiscard]] Picoseconds first_work() const { return std::min(network_.next_work(), first_start()); }
  /// The network has given notice of every milestone before this.
  [[nodiscard]] Picoseconds events_known() const {
    return first_work() + network_.planes().lookahead().of_events();
  }
  /// The same for the milestones that a step waits for.
  [[nodiscard]] Picoseconds causes_known() const {
    return first_work() + network_.planes().lookahead().of_epoch();
  }

  // The network runs only when the host's time forces it to, so small steps do not make for tiny epochs.
  void run_until(Picoseconds time, const std::function<void()>& on_portion, const BatchObserver& observer) {
    events_.clear();
    while (true) {
      const std::size_t earlier_events = events_.size();
      const auto due = [&] { return steps_.next_time() <= time && steps_.next_time() < causes_known(); };
      // Events are handed out in portions, as a million steps may end within one epoch.
      const std::size_t portion = std::max<std::size_t>(32768, earlier_events);
      while (due() && events_.size() < earlier_events + portion) {
        if (steps_.handle_next(events_, starts_)) {
          const std::uint32_t step = starts_.items().back().step;
          network_.planes().expect(steps_.transfer(step), steps_.feedback(step));
        }
      }
      merge_events(earlier_events);
      if (on_portion) {
        on_portion();
      }
      if (due()) {
        continue;
      }
      if (events_known() > time) {
        break;
      }
      run_epoch(first_work(), std::min(causes_known(), time), observer);
    }
  }

  /// A delivery that nothing waits for may become known after later events.
  void merge_events(std::size_t in_order) {
    const auto key = [](const StepEvent& event) {
      return std::tuple(event.time.count(), event.id, event.milestone);
    };
    const auto added = events_.begin() + static_cast<std::ptrdiff_t>(in_order);
    if (!std::ranges::is_sorted(added, events_.end(), {}, key)) {
      std::ranges::sort(added, events_.end(), {}, key);
    }
    if (added != events_.end() && in_order > 0 && key(*added) < key(added[-1])) {
      const auto first = std::ranges::upper_bound(events_.begin(), added, key(*added), {}, key);
      merged_.resize(static_cast<std::size_t>(events_.end() - first));
      std::ranges::merge(first, added, added, events_.end(), merged_.items().begin(), {}, key, key);
      std::ranges::copy(merged_.items(), first);
    }
  }

  std::span<const StepEvent> arrive_at(Picoseconds time, const BatchObserver& observer) {
    now_ = time;
    network_.report(std::min(now_, first_start()), observer);
    if (idle()) {
      network_.settle(now_);
    }
    return events_;
  }

  void run_epoch(Picoseconds begin, Picoseconds end, const BatchObserver& observer) {
    const std::span<Start> all = starts_.items();
    const std::span<Start> due(
        all.begin(), std::ranges::partition_point(all, [&](const Start& start) { return start.time < end; }));
    sort_ties(due, &Start::time, [](const Start& start) { return Wide{start.rank} << 64U | start.order; });
    for (std::size_t at = 0; at < due.size(); ++at) {
      steps_.prefetch(due[std::min(at + 8, due.size() - 1)].step);
      network_.planes().start(due[at].time, due[at].step, steps_.transfer(due[at].step));
    }
    starts_.drop_front(due.size());
    if (starts_.empty() && starts_.capacity() > most_idle_capacity) {
      starts_ = {};
    }
    steps_.schedule(network_.run_epoch(begin, end));
    network_.report(end, observer);
  }

  GpuId gpus_;
  Network network_;
  Steps steps_;
  Config config_;
  bool prepares_;
  Buffer<Start> starts_;  // in order of time
  std::vector<StepEvent> events_;
  Buffer<StepEvent> merged_;
  Picoseconds now_{};
};

RATSIM_INLINE std::unique_ptr<PodEngine> make_pod_engine(const MmuModel& model, const Config& config,
                                                         const PodOptions& options, bool observed) {
  return std::make_unique<EpochEngine>(model, config, options, observed);
}

RATSIM_INLINE std::unique_ptr<PodEngine> copy_pod_engine(const PodEngine& engine) {
  return std::make_unique<EpochEngine>(static_cast<const EpochEngine&>(engine));
}

}  // namespace ratsim::detail
