#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/sim/detail/pod_engine.hpp"
#include "ratsim/sim/detail/scheduler/section_times.hpp"
#include "ratsim/sim/detail/scheduler/timing.hpp"
#include "ratsim/sim/observer.hpp"
#include "ratsim/sim/results.hpp"
#include "ratsim/sim/run_options.hpp"
#include "ratsim/workload/pretranslate.hpp"

namespace ratsim::detail {

[[nodiscard]] inline std::vector<GpuStats> stats_of_each(const PodEngine& pod, bool wanted) {
  std::vector<GpuStats> all;
  for (GpuId gpu = 0; wanted && gpu < pod.gpus(); ++gpu) {
    all.emplace_back(pod.mmu(gpu).stats_by_station()).gpu = gpu;
  }
  return all;
}

/// The counts since `earlier`.
inline void subtract(std::vector<GpuStats>& gpus, const std::vector<GpuStats>& earlier) {
  for (const GpuStats& before : earlier) {
    gpus[before.gpu].mmu -= before.mmu;
    for (std::size_t station = 0; station < before.stations.size(); ++station) {
      gpus[before.gpu].stations[station] -= before.stations[station];
    }
  }
}

/// The workload of each iteration in turn.
class Draws {
 public:
  /// With `pretranslating`, each is launched behind its translate-only requests.
  Draws(const Workload& first, const RunOptions& options, const Config* pretranslating = nullptr)
      : first_(&first), redraw_(&options.redraw), config_(pretranslating) {}

  /// Returns whether it differs from the last.
  bool next() {
    const bool fresh = drawn_ == 0 || *redraw_;
    if (drawn_++ > 0 && fresh) {
      redrawn_ = (*redraw_)(drawn_ - 1);
      if (redrawn_->gpus() != first_->gpus() || redrawn_->sections().size() != first_->sections().size()) {
        throw InputError("a redrawn workload must have the first one's GPUs, and as many sections");
      }
    }
    if (fresh && config_ != nullptr) {
      launched_ = with_pretranslation(own(), *config_);
    }
    return fresh;
  }

  [[nodiscard]] const Workload& own() const { return redrawn_ ? *redrawn_ : *first_; }
  [[nodiscard]] const Workload& launched() const { return launched_ ? *launched_ : own(); }

 private:
  const Workload* first_;
  const std::function<Workload(std::uint32_t)>* redraw_;
  const Config* config_;
  std::uint32_t drawn_ = 0;
  std::optional<Workload> redrawn_;
  std::optional<Workload> launched_;
};

/// `requests` are those of the iterations that count, and only scale the progress.
[[nodiscard]] inline Timing run_iterations(PodEngine& pod, Draws draws, double requests,
                                           const RunOptions& options, const BatchObserver& observer) {
  const double all = std::max(1.0, requests * (1 + ratio(options.warmup, options.iterations)));
  const auto report = [&](std::span<const StepEvent> /*events*/) {
    if (options.on_progress) {
      options.on_progress(std::min(1.0, static_cast<double>(pod.requests_served()) / all));
    }
  };
  if (!options.on_step) {
    pod.omit_deliveries();
  }
  for (std::uint32_t done = 0; done < options.warmup; ++done) {
    draws.next();
    pod.launch(draws.launched(), 0);
    pod.drain(report, [](std::span<const RequestRecord> /*records*/) {});
    pod.end_warmup();
  }
  const Timing warmup{.communication = pod.communication_time(),
                      .stats = pod.stats(),
                      .per_gpu = stats_of_each(pod, options.per_gpu)};

  Timing timing;
  PodStats before = warmup.stats;
  while (timing.iterations.size() < options.iterations) {
    const Picoseconds start = pod.now();
    draws.next();
    SectionTimes times(draws.own().sections());
    pod.launch(draws.launched(), 0);
    pod.drain(
        [&](std::span<const StepEvent> events) {
          times.note(events);
          for (const StepEvent& event : options.on_step ? events : events.first(0)) {
            if (event.id < draws.own().size()) {
              options.on_step(event);
            }
          }
          report(events);
        },
        observer);
    const PodStats after = pod.stats();
    timing.iterations.push_back({{.time = pod.now() - start}, after - before});
    times.add_to(timing.sections);
    before = after;
  }
  timing.communication = pod.communication_time() - warmup.communication;
  timing.stats = before - warmup.stats;
  timing.per_gpu = stats_of_each(pod, options.per_gpu);
  subtract(timing.per_gpu, warmup.per_gpu);
  return timing;
}

}  // namespace ratsim::detail
