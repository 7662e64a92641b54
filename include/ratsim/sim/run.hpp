#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/sim/detail/timing.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/sim/results.hpp"
#include "ratsim/workload/footprint.hpp"
#include "ratsim/workload/pretranslate.hpp"

namespace ratsim {

struct RunOptions {
  /// Each starts when the one before has ended, on a pod that stays warm.
  std::uint32_t iterations = 1;
  /// This and `short_cuts` change only the speed; see `PodOptions`.
  std::uint32_t threads = 1;
  /// Is told the fraction done, from the calling thread. It may throw to abandon the run.
  std::function<void(double)> on_progress{};
  /// Is told each milestone of the run with translation. Its id is the step's position in the workload.
  std::function<void(const StepEvent&)> on_step{};
  bool short_cuts = true;
};

namespace detail {

inline constexpr std::uint32_t max_iterations = 1'000'000;

[[nodiscard]] inline double count_requests(const Workload& workload, Bytes request_size) {
  double requests = 0;
  for (StepId step = 0; step < workload.size(); ++step) {
    if (const Transfer* moved = workload.transfer(step);
        moved != nullptr && moved->source != moved->destination && moved->bytes > 0_B) {
      const Bytes size = (moved->npa - Npa{}) % request_size + moved->bytes;
      const std::uint64_t pieces = (size + request_size - 1_B) / request_size;
      requests += static_cast<double>(pieces);
    }
  }
  return requests;
}

template <MmuPolicy Policy, RequestObserver Observer>
[[nodiscard]] Timing run_iterations(Pod<Policy, Observer>& pod, const Workload& workload,
                                    std::span<const Section> sections, const Config& config,
                                    const RunOptions& options) {
  checked_count("iterations", options.iterations, max_iterations);
  const double requests =
      std::max(1.0, count_requests(workload, config.fabric.request_size) * options.iterations);
  const auto report = [&] {
    if (options.on_progress) {
      options.on_progress(static_cast<double>(pod.requests_served()) / requests);
    }
  };
  Timing timing;
  PodStats before;
  while (timing.iterations.size() < options.iterations) {
    const Picoseconds start = pod.now();
    pod.launch(workload);
    const std::span<const StepEvent> events = pod.drain(report);
    if (options.on_step) {
      std::ranges::for_each(events, options.on_step);
    }
    const PodStats after = pod.stats();
    timing.iterations.push_back({{.time = pod.now() - start}, after - before});
    add_section_times(sections, events, timing.sections);
    timing.communication += communication_time(workload, events);
    before = after;
  }
  return timing;
}

/// A result that still lacks its ideal times.
template <MmuPolicy Policy, RequestObserver Observer>
[[nodiscard]] RunResult translated_run(const Workload& workload, const Config& config,
                                       const RunOptions& options, Observer observer) {
  Pod<Policy, Observer> pod(
      config, {.gpus = workload.gpus(), .threads = options.threads, .short_cuts = options.short_cuts},
      std::move(observer));
  if (maps_own_buffers(config)) {
    pod.map_all();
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
    timing =
        run_iterations(pod, with_pretranslation(workload, config), workload.sections(), config, own_steps);
  } else {
    timing = run_iterations(pod, workload, workload.sections(), config, options);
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
        {{.time = timing.sections[at]}, section.name, workload.bytes(section) * options.iterations});
  }
  result.communication.time = timing.communication;
  result.pages = std::ranges::max(pages_touched(workload, config));
  result.stats = pod.stats();
  result.config = config_in_force<Policy>(config);
  result.gpus = workload.gpus();
  return result;
}

template <MmuPolicy Policy>
[[nodiscard]] Timing ideal_times(const Workload& workload, const Config& config, RunOptions options) {
  Pod<Policy> pod(config, {.gpus = workload.gpus(),
                           .free_translation = true,
                           .threads = options.threads,
                           .short_cuts = options.short_cuts});
  options.on_step = {};
  return run_iterations(pod, workload, workload.sections(), config, options);
}

inline void add_ideal_times(RunResult& result, const Timing& ideal) {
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

/// Simulates the workload with translation and without. The observer sees the run with translation.
template <MmuPolicy Policy = DefaultPolicy, RequestObserver Observer = NoObserver>
[[nodiscard]] RunResult run(const Workload& workload, const Config& config = {},
                            const RunOptions& options = {}, Observer observer = {}) {
  const auto half = [&](double runs_done) {
    RunOptions own = options;
    if (options.on_progress) {
      own.on_progress = [&options, runs_done](double done) { options.on_progress((runs_done + done) / 2); };
    }
    return own;
  };
  RunResult result = detail::translated_run<Policy>(workload, config, half(0), std::move(observer));
  detail::add_ideal_times(result, detail::ideal_times<Policy>(workload, config, half(1)));
  return result;
}

}  // namespace ratsim
