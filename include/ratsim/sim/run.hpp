#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <future>

#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/sim/results.hpp"

namespace ratsim {

struct RunOptions {
  /// Each starts when the one before has ended, on a pod that stays warm.
  std::uint32_t iterations = 1;
  /// With two or more, the ideal run goes beside the real one. The result is the same.
  std::uint32_t threads = 1;
  /// Is told the fraction done, from the calling thread. It may throw to abandon the run.
  std::function<void(double)> on_progress{};
};

namespace detail {

inline constexpr std::uint32_t max_iterations = 1'000'000;

/// One iteration on one pod.
struct Lap {
  Picoseconds time;
  PodStats stats;
};

/// `on_progress` is given the number of requests served so far.
template <MmuPolicy Policy, RequestObserver Observer>
[[nodiscard]] std::vector<Lap> run_laps(Pod<Policy, Observer>& pod, const Workload& workload,
                                        std::uint32_t iterations,
                                        const std::function<void(std::uint64_t)>& on_progress) {
  std::vector<Lap> laps;
  PodStats before;
  while (laps.size() < iterations) {
    const Picoseconds start = pod.now();
    pod.launch(workload);
    pod.drain([&] { on_progress(pod.requests_served()); });
    const PodStats after = pod.stats();
    laps.push_back({.time = pod.now() - start, .stats = after - before});
    before = after;
  }
  return laps;
}

[[nodiscard]] inline double count_requests(const Workload& workload, Bytes request_size) {
  double requests = 0;
  for (StepId step = 0; step < workload.size(); ++step) {
    if (const Transfer* moved = workload.transfer(step);
        moved != nullptr && moved->source != moved->destination && moved->bytes > 0_B) {
      const Bytes from_boundary = (moved->npa - Npa{}) % request_size + moved->bytes;
      const std::uint64_t pieces = round_up(from_boundary, request_size) / request_size;
      requests += static_cast<double>(pieces);
    }
  }
  return requests;
}

}  // namespace detail

/// Simulates the workload with translation and without. The observer sees the run with translation.
template <MmuPolicy Policy = DefaultPolicy, RequestObserver Observer = NoObserver>
[[nodiscard]] RunResult run(const Workload& workload, const Config& config = {},
                            const RunOptions& options = {}, Observer observer = {}) {
  detail::checked_count("iterations", options.iterations, detail::max_iterations);
  const bool side_by_side = detail::checked_count("threads", options.threads) > 1;
  const double per_run =
      std::max(1.0, detail::count_requests(workload, Router(config).request_size()) * options.iterations);
  const auto report = [&](int runs_done, std::uint64_t served) {
    if (options.on_progress) {
      options.on_progress((runs_done + static_cast<double>(served) / per_run) / (side_by_side ? 1 : 2));
    }
  };

  std::atomic<bool> abandoned = false;
  std::future<std::vector<detail::Lap>> ideal =
      std::async(side_by_side ? std::launch::async : std::launch::deferred, [&] {
        Pod<Policy> pod(config, {.gpus = workload.gpus(), .free_translation = true});
        return detail::run_laps(pod, workload, options.iterations, [&](std::uint64_t served) {
          if (!side_by_side) {
            report(1, served);
          } else if (abandoned) {
            throw Error("the run was abandoned");
          }
        });
      });

  RunResult result;
  std::vector<detail::Lap> laps;
  try {
    Pod<Policy, Observer> pod(config, {.gpus = workload.gpus()}, std::move(observer));
    laps =
        detail::run_laps(pod, workload, options.iterations, [&](std::uint64_t served) { report(0, served); });
    result.time = pod.now();
    result.stats = pod.stats();
  } catch (...) {
    abandoned = true;
    throw;
  }
  const std::vector<detail::Lap> ideal_laps = ideal.get();
  for (std::size_t lap = 0; lap < laps.size(); ++lap) {
    result.iterations.push_back(
        {.time = laps[lap].time, .ideal_time = ideal_laps[lap].time, .stats = std::move(laps[lap].stats)});
    result.ideal_time += ideal_laps[lap].time;
  }
  result.config = config_in_force<Policy>(config);
  result.gpus = workload.gpus();
  return result;
}

}  // namespace ratsim
