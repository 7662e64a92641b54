#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/sim/results.hpp"
#include "ratsim/workload/pretranslate.hpp"

namespace ratsim {

struct RunOptions {
  /// Each starts when the one before has ended, on a pod that stays warm.
  std::uint32_t iterations = 1;
  /// With two or more, the ideal run goes beside the real one. The result is the same.
  std::uint32_t threads = 1;
  /// Is told the fraction done, from the calling thread. It may throw to abandon the run.
  std::function<void(double)> on_progress{};
  /// Is told each milestone of the run with translation. Its id is the step's position in the workload.
  std::function<void(const StepEvent&)> on_step{};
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

/// Each iteration's `time` and `stats`.
template <MmuPolicy Policy, RequestObserver Observer>
[[nodiscard]] std::vector<Comparison> run_iterations(Pod<Policy, Observer>& pod, const Workload& workload,
                                                     const Config& config, const RunOptions& options) {
  checked_count("iterations", options.iterations, max_iterations);
  const double requests =
      std::max(1.0, count_requests(workload, config.fabric.request_size) * options.iterations);
  const auto report = [&] {
    if (options.on_progress) {
      options.on_progress(static_cast<double>(pod.requests_served()) / requests);
    }
  };
  std::vector<Comparison> iterations;
  PodStats before;
  while (iterations.size() < options.iterations) {
    const Picoseconds start = pod.now();
    pod.launch(workload);
    const std::span<const StepEvent> events = pod.drain(report);
    if (options.on_step) {
      std::ranges::for_each(events, options.on_step);
    }
    const PodStats after = pod.stats();
    iterations.push_back({{.time = pod.now() - start}, after - before});
    before = after;
  }
  return iterations;
}

/// A result that still lacks its ideal times.
template <MmuPolicy Policy, RequestObserver Observer>
[[nodiscard]] RunResult translated_run(const Workload& workload, const Config& config,
                                       const RunOptions& options, Observer observer) {
  Pod<Policy, Observer> pod(config, {.gpus = workload.gpus()}, std::move(observer));
  RunResult result;
  const Picoseconds lead = pretranslation_lead(config);
  if (config.pretranslate.lead) {
    RunOptions own_steps = options;
    own_steps.on_step = [&](const StepEvent& event) {
      if (options.on_step && event.id < workload.size()) {
        options.on_step(event);
      }
    };
    result.iterations = run_iterations(pod, with_pretranslation(workload, config), config, own_steps);
  } else {
    result.iterations = run_iterations(pod, workload, config, options);
  }
  for (Comparison& iteration : result.iterations) {
    iteration.time = later(iteration.time - lead, 0_ps);
    result.time += iteration.time;
  }
  result.stats = pod.stats();
  result.config = config_in_force<Policy>(config);
  result.gpus = workload.gpus();
  return result;
}

template <MmuPolicy Policy>
[[nodiscard]] std::vector<Picoseconds> ideal_times(const Workload& workload, const Config& config,
                                                   std::uint32_t iterations,
                                                   const std::function<void(double)>& on_progress) {
  Pod<Policy> pod(config, {.gpus = workload.gpus(), .free_translation = true});
  std::vector<Picoseconds> times;
  for (const Comparison& iteration :
       run_iterations(pod, workload, config, {.iterations = iterations, .on_progress = on_progress})) {
    times.push_back(iteration.time);
  }
  return times;
}

inline void add_ideal_times(RunResult& result, const std::vector<Picoseconds>& times) {
  for (std::size_t iteration = 0; iteration < times.size(); ++iteration) {
    result.iterations[iteration].ideal_time = times[iteration];
    result.ideal_time += times[iteration];
  }
}

}  // namespace detail

/// Simulates the workload with translation and without. The observer sees the run with translation.
template <MmuPolicy Policy = DefaultPolicy, RequestObserver Observer = NoObserver>
[[nodiscard]] RunResult run(const Workload& workload, const Config& config = {},
                            const RunOptions& options = {}, Observer observer = {}) {
  const bool side_by_side = detail::checked_count("threads", options.threads) > 1;
  const auto report = [&](double runs_done) {
    if (options.on_progress) {
      options.on_progress(runs_done / (side_by_side ? 1 : 2));
    }
  };
  std::atomic<bool> abandoned = false;
  std::future<std::vector<Picoseconds>> ideal =
      std::async(side_by_side ? std::launch::async : std::launch::deferred, [&] {
        return detail::ideal_times<Policy>(workload, config, options.iterations, [&](double done) {
          if (!side_by_side) {
            report(1 + done);
          } else if (abandoned) {
            throw Error("the run was abandoned");
          }
        });
      });
  try {
    RunOptions translated = options;
    translated.on_progress = report;
    RunResult result = detail::translated_run<Policy>(workload, config, translated, std::move(observer));
    detail::add_ideal_times(result, ideal.get());
    return result;
  } catch (...) {
    abandoned = true;
    throw;
  }
}

}  // namespace ratsim
