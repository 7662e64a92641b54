#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/fabric/clos.hpp"
#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/mmu/detail/buffer_backing.hpp"
#include "ratsim/sim/detail/pod_engine.hpp"
#include "ratsim/sim/detail/scheduler/section_times.hpp"
#include "ratsim/sim/detail/scheduler/steps.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/workload/footprint.hpp"
#include "ratsim/workload/nccl/costs.hpp"
#include "ratsim/workload/pretranslate.hpp"

namespace ratsim {
namespace detail {

inline constexpr std::uint32_t max_iterations = 1'000'000;

[[nodiscard]] inline double count_requests(const Workload& workload, Bytes request_size) {
  double requests = 0;
  workload.for_each_step([&](const StepView& step) {
    if (const Transfer* moved = step.transfer;
        moved != nullptr && moved->source != moved->destination && moved->bytes > 0_B) {
      const Bytes size = (moved->npa - Npa{}) % request_size + moved->bytes;
      const std::uint64_t pieces = (size + request_size - 1_B) / request_size;
      requests += static_cast<double>(pieces);
    }
  });
  return requests;
}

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

[[nodiscard]] inline Timing run_iterations(PodEngine& pod, const Workload& workload,
                                           std::span<const Section> sections, const Config& config,
                                           const RunOptions& options, const BatchObserver& observer) {
  const double launches = 1.0 * checked_count("iterations", options.iterations, max_iterations) +
                          (options.warmup > 0 ? checked_count("warmup", options.warmup, max_iterations) : 0);
  const double requests = options.on_progress
                              ? std::max(1.0, count_requests(workload, config.fabric.request_size) * launches)
                              : 1;
  const auto report = [&](std::span<const StepEvent> /*events*/) {
    if (options.on_progress) {
      options.on_progress(static_cast<double>(pod.requests_served()) / requests);
    }
  };
  for (std::uint32_t done = 0; done < options.warmup; ++done) {
    pod.launch(workload, 0);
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
    SectionTimes times(sections);
    pod.launch(workload, 0);
    pod.drain(
        [&](std::span<const StepEvent> events) {
          times.note(events);
          if (options.on_step) {
            std::ranges::for_each(events, std::cref(options.on_step));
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

RATSIM_INLINE Timing ideal_times(const MmuModel& model, const Workload& workload, const Config& config,
                                 RunOptions options) {
  Cloned<PodEngine> pod = make_pod_engine(model, config,
                                          {.gpus = workload.gpus(),
                                           .free_translation = true,
                                           .threads = options.threads,
                                           .short_cuts = options.short_cuts},
                                          false);
  options.on_step = {};
  options.per_gpu = false;
  return run_iterations(*pod, workload, workload.sections(), config, options, {});
}

RATSIM_INLINE void add_ideal_times(RunResult& result, const Timing& ideal) {
  result.communication.ideal_time = ideal.communication;
  for (std::size_t at = 0; at < ideal.iterations.size(); ++at) {
    result.iterations[at].ideal_time = ideal.iterations[at].time;
    result.ideal_time += ideal.iterations[at].time;
  }
  for (std::size_t at = 0; at < ideal.sections.size(); ++at) {
    result.sections[at].ideal_time = ideal.sections[at];
  }
}

}  // namespace detail

RATSIM_INLINE RunResult run_translated(const MmuModel& model, const Workload& workload, const Config& config,
                                       const RunOptions& options, const BatchObserver& observer) {
  using namespace detail;
  Cloned<PodEngine> pod = make_pod_engine(
      model, config, {.gpus = workload.gpus(), .threads = options.threads, .short_cuts = options.short_cuts},
      observer != nullptr);
  if (maps_own_buffers(config)) {
    pod->map_all();
  }
  Timing timing;
  const Picoseconds lead = pretranslation_lead(config);
  if (config.pretranslate.lead) {
    RunOptions own_steps = options;
    own_steps.on_step = [&](const StepEvent& event) {
      if (options.on_step && event.id < workload.size()) {
        options.on_step(event);
      }
    };
    timing = run_iterations(*pod, with_pretranslation(workload, config), workload.sections(), config,
                            own_steps, observer);
  } else {
    timing = run_iterations(*pod, workload, workload.sections(), config, options, observer);
  }
  RunResult result;
  result.iterations = std::move(timing.iterations);
  for (Comparison& iteration : result.iterations) {
    iteration.time = later(iteration.time - lead, 0_ps);
    result.time += iteration.time;
  }
  for (std::size_t at = 0; at < timing.sections.size(); ++at) {
    const Section& section = workload.sections()[at];
    result.sections.push_back(
        {{.time = timing.sections[at]}, section.name, section.bytes * options.iterations});
  }
  result.communication.time = timing.communication;
  result.pages = std::ranges::max(pages_touched(workload, config));
  result.stats = std::move(timing.stats);
  result.per_gpu = std::move(timing.per_gpu);
  result.config = model.config_in_force(config);
  result.gpus = workload.gpus();
  return result;
}

RATSIM_INLINE RunResult run(const MmuModel& model, const Workload& workload, const Config& config,
                            const RunOptions& options, const BatchObserver& observer) {
  const auto half = [&](double runs_done) {
    RunOptions own = options;
    if (options.on_progress) {
      own.on_progress = [&options, runs_done](double done) { options.on_progress((runs_done + done) / 2); };
    }
    return own;
  };
  RunResult result = run_translated(model, workload, config, half(0), observer);
  detail::add_ideal_times(result, detail::ideal_times(model, workload, config, half(1)));
  return result;
}

RATSIM_INLINE RunResult run(const Workload& workload, const Config& config, const RunOptions& options) {
  return run(stock_mmu(), workload, config, options);
}

RATSIM_INLINE void validate(const Config& config, const MmuModel& model) {
  // Each part checks its own settings as it is built.
  static_cast<void>(AnyLinkMMU(model, config));
  static_cast<void>(Clos(config, 2));
  static_cast<void>(detail::Steps(config, 0));
  static_cast<void>(detail::pretranslation_lead(config));
  static_cast<void>(nccl::detail::Costs(config));
  detail::checked_rate("gpu.issue_bandwidth", config.gpu.issue_bandwidth);
}

}  // namespace ratsim
