#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/sim/detail/pod_engine.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {

/// GPUs, their Link MMUs and the Clos between them, exact under docs/timing.md. The host owns time.
/// An observer sees the translated requests in order of arrival, numbered from 0.
template <MmuPolicy Policy = DefaultPolicy, RequestObserver Observer = NoObserver>
class Pod {
 public:
  explicit Pod(const Config& config = {}, const PodOptions& options = {}, Observer observer = {})
      : engine_(detail::make_pod_engine(mmu_model<Policy>(), config, options,
                                        !std::same_as<Observer, NoObserver>)),
        observer_(std::move(observer)) {}

  [[nodiscard]] GpuId gpus() const { return engine_->gpus(); }
  [[nodiscard]] Picoseconds now() const { return engine_->now(); }
  [[nodiscard]] bool idle() const { return !next_event(); }

  [[nodiscard]] const AnyLinkMMU& mmu(GpuId gpu) const { return std::as_const(*engine_).mmu(gpu); }

  /// Maps pages of one GPU. Do so before submitting the transfers that touch them.
  void map(GpuId gpu, const Mapping& mapping) { engine_->mmu(gpu).map(mapping); }
  /// In place of `map`: every NPA of every GPU, in fragments of `mmu.fragment_size`.
  void map_all() { engine_->map_all(); }

  // As on a `LinkMMU`, at the first clock edge from `now()`. The pod must be idle.
  void unmap(GpuId gpu, Npa npa, Bytes bytes, TenantId tenant = 0) { at_rest(gpu).unmap(npa, bytes, tenant); }
  void remap(GpuId gpu, const Mapping& mapping) { at_rest(gpu).remap(mapping); }
  void shoot_down(GpuId gpu, const Scope& scope = {}) { at_rest(gpu).shoot_down(scope); }
  void grant(GpuId gpu, const Grant& given) { at_rest(gpu).grant(given); }

  /// Adds one transfer, which starts at `now()` + `transfer.earliest` with no launch latency or skew.
  void submit(std::uint64_t id, const Transfer& transfer) { engine_->submit(id, transfer); }

  /// Launches a whole graph at `now()`. Its step i has the id `first_id` + i. With `prefetch.guide` or
  /// `shootdown.at_launch`, the pod must be idle.
  void launch(const Workload& workload, std::uint64_t first_id = 0) { engine_->launch(workload, first_id); }

  /// Nothing is delivered or complete before this time; empty when there is no work. It is a bound:
  /// advancing to it may return no event.
  [[nodiscard]] std::optional<Picoseconds> next_event() const { return engine_->next_event(); }

  /// Moves to `time` and returns what happened by then, in order of time and then of id.
  /// The span lasts until the next `advance` or `drain`.
  std::span<const StepEvent> advance(Picoseconds time) {
    return engine_->advance(time, observe_each(observer_));
  }

  /// Advances until the last step is complete, calling `on_progress` now and then. If that throws, the pod
  /// is of no further use.
  std::span<const StepEvent> drain(const std::function<void()>& on_progress = {}) {
    drained_.clear();
    // Each step has two events, and growing would hold a large launch's twice.
    drained_.reserve(2 * std::min<std::size_t>(engine_->steps_left(), max_steps));
    engine_->drain(
        [&](std::span<const StepEvent> events) {
          drained_.insert(drained_.end(), events.begin(), events.end());
          if (on_progress) {
            on_progress();
          }
        },
        observe_each(observer_));
    return drained_;
  }

  /// Exact while the pod is idle. In between, work in flight is counted as far as it has been worked out.
  [[nodiscard]] PodStats stats() const { return engine_->stats(); }

  /// A cheap measure of progress.
  [[nodiscard]] std::uint64_t requests_served() const { return engine_->requests_served(); }

  /// How often each short cut of docs/design.md has been taken, by name.
  [[nodiscard]] Counters short_cuts_taken() const { return engine_->short_cuts_taken(); }

 private:
  [[nodiscard]] AnyLinkMMU& at_rest(GpuId gpu) { return engine_->mmu_at_rest(gpu); }

  detail::OwnPodEngine engine_;
  Observer observer_;
  std::vector<StepEvent> drained_;
};

}  // namespace ratsim
