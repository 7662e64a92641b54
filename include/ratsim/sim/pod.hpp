#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/sim/detail/layout_guide.hpp"
#include "ratsim/sim/detail/network.hpp"
#include "ratsim/sim/detail/steps.hpp"
#include "ratsim/sim/observer.hpp"
#include "ratsim/sim/pod_options.hpp"
#include "ratsim/sim/pod_stats.hpp"
#include "ratsim/sim/step_event.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {

/// GPUs, their Link MMUs and the Clos between them, exact under docs/timing.md. The host owns time.
/// An observer sees the translated requests in order of arrival, numbered from 0.
template <MmuPolicy Policy = DefaultPolicy, RequestObserver Observer = NoObserver>
class Pod {
 public:
  explicit Pod(const Config& config = {}, const PodOptions& options = {}, Observer observer = {})
      : gpus_(detail::checked_gpus(options.gpus)),
        network_(config, options, std::move(observer)),
        steps_(config, gpus_),
        config_(config),
        prepares_(!options.free_translation &&
                  (config.shootdown.at_launch || config.prefetch.guide != GuideSource::none)) {
    const Clock clock(config.mmu.clock);
    if (const Picoseconds to_commit = detail::Path::of(config, detail::Link::scale_up).to_memory;
        config.speculation.entries > 0 && clock.time(config.speculation.window) > to_commit) {
      throw ConfigError(
          "speculation.window",
          fmt::format("would let a store commit before its check; the local fabric and memory take {}",
                      to_string(to_commit)));
    }
  }

  [[nodiscard]] GpuId gpus() const { return gpus_; }
  [[nodiscard]] Picoseconds now() const { return now_; }
  [[nodiscard]] bool idle() const { return !next_event(); }

  [[nodiscard]] const LinkMMU<Policy>& mmu(GpuId gpu) const {
    detail::check_gpu(gpu, gpus_);
    return network_.mmu(gpu);
  }

  /// Maps pages of one GPU. Do so before submitting the transfers that touch them.
  void map(GpuId gpu, const Mapping& mapping) {
    detail::check_gpu(gpu, gpus_);
    network_.mmu(gpu).map(mapping);
  }

  /// In place of `map`: every NPA of every GPU, in fragments of `mmu.fragment_size`.
  void map_all() {
    for (GpuId gpu = 0; gpu < gpus_; ++gpu) {
      network_.mmu(gpu).map_all();
    }
  }

  // As on a `LinkMMU`, at the first clock edge from `now()`. The pod must be idle.
  void unmap(GpuId gpu, Npa npa, Bytes bytes, TenantId tenant = 0) { at_rest(gpu).unmap(npa, bytes, tenant); }
  void remap(GpuId gpu, const Mapping& mapping) { at_rest(gpu).remap(mapping); }
  void shoot_down(GpuId gpu, const Scope& scope = {}) { at_rest(gpu).shoot_down(scope); }
  void grant(GpuId gpu, const Grant& given) { at_rest(gpu).grant(given); }

  /// Adds one transfer, which starts at `now()` + `transfer.earliest` with no launch latency or skew.
  void submit(std::uint64_t id, const Transfer& transfer) {
    detail::check_transfer(transfer, gpus_);
    check_reach(transfer);
    steps_.submit(id, transfer, now_);
  }

  /// Launches a whole graph at `now()`. Its step i has the id `first_id` + i. With `prefetch.guide` or
  /// `shootdown.at_launch`, the pod must be idle.
  void launch(const Workload& workload, std::uint64_t first_id = 0) {
    if (workload.gpus() > gpus_) {
      throw InputError(fmt::format("the workload has {} GPUs, but the pod only {}", workload.gpus(), gpus_));
    }
    for (StepId step = 0; step < workload.size(); ++step) {
      if (const Transfer* transfer = workload.transfer(step)) {
        check_reach(*transfer);
      }
    }
    if (prepares_) {
      prepare_mmus(workload);
    }
    steps_.launch(workload, first_id, now_);
  }

  /// Nothing is delivered or complete before this time; empty when there is no work. It is a bound:
  /// advancing to it may return no event.
  [[nodiscard]] std::optional<Picoseconds> next_event() const {
    const Picoseconds next = std::min(steps_.next_time(), events_known());
    return next < detail::never<Picoseconds> ? std::optional(std::max(next, now_)) : std::nullopt;
  }

  /// Moves to `time` and returns what happened by then, in order of time and then of id.
  /// The span lasts until the next `advance` or `drain`.
  std::span<const StepEvent> advance(Picoseconds time) {
    detail::check_time(time);
    if (time < now_) {
      throw InputError(fmt::format("cannot advance from {} back to {}", to_string(now_), to_string(time)));
    }
    run_until(time, {});
    return arrive_at(time);
  }

  /// Advances until the last step is complete, calling `on_progress` now and then. If that throws, the pod
  /// is of no further use.
  std::span<const StepEvent> drain(const std::function<void()>& on_progress = {}) {
    events_.reserve(2 * steps_.size());
    run_until(detail::never<Picoseconds> - 1_ps, on_progress);
    return arrive_at(events_.empty() ? now_ : events_.back().time);
  }

  /// Exact while the pod is idle. In between, work in flight is counted as far as it has been worked out.
  [[nodiscard]] PodStats stats() const { return network_.stats(); }

  /// A cheap measure of progress.
  [[nodiscard]] std::uint64_t requests_served() const { return network_.planes().requests_served(); }

 private:
  [[nodiscard]] LinkMMU<Policy>& at_rest(GpuId gpu) {
    detail::check_gpu(gpu, gpus_);
    if (!idle()) {
      throw InputError("a pod takes a shootdown, a grant or a guide only while it is idle");
    }
    return network_.mmu_at_rest(gpu, now_);
  }

  void prepare_mmus(const Workload& workload) {
    const detail::LayoutGuide layout(workload, config_);
    const GuideSource source = config_.prefetch.guide;
    for (GpuId gpu = 0; gpu < gpus_; ++gpu) {
      LinkMMU<Policy>& mmu = at_rest(gpu);
      if (config_.shootdown.at_launch) {
        mmu.shoot_down();
      }
      for (StationId station = 0; source != GuideSource::none && station < config_.pod.stations; ++station) {
        mmu.guide(station,
                  source == GuideSource::layout ? layout.streams(gpu, station) : mmu.take_profile(station));
      }
    }
  }

  void check_reach(const Transfer& transfer) const {
    network_.mmu(0).page_table().layout().check(transfer.npa, transfer.bytes);
  }

  [[nodiscard]] Picoseconds first_start() const {
    return starts_.empty() ? detail::never<Picoseconds> : starts_.front().time;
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
  void run_until(Picoseconds time, const std::function<void()>& on_progress) {
    events_.clear();
    while (true) {
      const std::size_t earlier_events = events_.size();
      while (steps_.next_time() <= time && steps_.next_time() < causes_known()) {
        if (const std::optional<detail::Start> start = steps_.handle_next(events_)) {
          network_.planes().expect(steps_.transfer(start->step), steps_.feedback(start->step));
          starts_.push_back(*start);
        }
      }
      merge_events(earlier_events);
      if (events_known() > time) {
        break;
      }
      run_epoch(first_work(), std::min(causes_known(), time));
      if (on_progress) {
        on_progress();
      }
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
      std::vector<StepEvent> merged(static_cast<std::size_t>(events_.end() - first));
      std::ranges::merge(first, added, added, events_.end(), merged.begin(), {}, key, key);
      std::ranges::copy(merged, first);
    }
  }

  std::span<const StepEvent> arrive_at(Picoseconds time) {
    now_ = time;
    network_.report(std::min(now_, first_start()));
    if (idle()) {
      network_.settle(now_);
    }
    return events_;
  }

  void run_epoch(Picoseconds begin, Picoseconds end) {
    const auto later =
        std::ranges::partition_point(starts_, [&](const detail::Start& start) { return start.time < end; });
    std::ranges::sort(starts_.begin(), later, {}, [](const detail::Start& start) {
      return std::tuple(start.time.count(), start.rank, start.order);
    });
    std::for_each(starts_.begin(), later, [&](const detail::Start& start) {
      network_.planes().start(start.time, start.step, steps_.transfer(start.step));
    });
    starts_.erase(starts_.begin(), later);
    network_.run_epoch(begin, end, [this](const detail::Notice& notice) { steps_.schedule(notice); });
    network_.report(end);
  }

  GpuId gpus_;
  detail::Network<Policy, Observer> network_;
  detail::Steps steps_;
  Config config_;
  bool prepares_;
  std::vector<detail::Start> starts_;  // in order of time
  std::vector<StepEvent> events_;
  Picoseconds now_{};
};

}  // namespace ratsim
