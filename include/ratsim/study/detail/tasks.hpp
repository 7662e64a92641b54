#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/thread_pool.hpp"
#include "ratsim/study/progress.hpp"

namespace ratsim::detail {

/// Unwinds a task whose caller has given up. It is no `std::exception`, so that no task records it as its
/// failure.
struct Abandoned {};

struct Task {
  double weight = 1;
  /// Is given a function to tell its fraction done, which may throw.
  std::function<void(const std::function<void(double)>&)> run;
};

/// Runs the heaviest tasks first, so that the threads end together. `on_progress` is called from this thread.
/// If it or a task throws, the others stop.
inline void run_tasks(std::vector<Task> tasks, std::uint32_t threads,
                      const std::function<void(const Progress&)>& on_progress) {
  checked_count("threads", threads);
  std::ranges::sort(tasks, std::greater{}, &Task::weight);
  const double whole = std::accumulate(tasks.begin(), tasks.end(), 0.0,
                                       [](double sum, const Task& task) { return sum + task.weight; });
  std::atomic<std::size_t> done = 0;
  std::atomic<double> worked = 0;
  std::atomic<bool> stop = false;
  std::exception_ptr watch_error;

  const auto run_one = [&](std::uint32_t /*thread*/, std::size_t index) {
    double told = 0;
    const auto tell = [&](double fraction) {
      if (stop) {
        throw Abandoned{};
      }
      worked += tasks[index].weight * (fraction - std::exchange(told, fraction));
    };
    try {
      tell(0);
      tasks[index].run(tell);
      ++done;
      tell(1);
    } catch (const Abandoned&) {
      return;
    } catch (...) {
      stop = true;
      throw;
    }
  };
  const auto watch = [&] {
    try {
      if (on_progress && !stop) {
        on_progress({.done = done, .total = tasks.size(), .fraction = whole > 0 ? worked / whole : 1});
      }
    } catch (...) {
      stop = true;
      watch_error = std::current_exception();
    }
  };
  ThreadPool(static_cast<std::uint32_t>(std::min<std::size_t>(threads, tasks.size())))
      .for_each_watched(tasks.size(), run_one, watch);
  watch();
  if (watch_error) {
    std::rethrow_exception(watch_error);
  }
}

}  // namespace ratsim::detail
