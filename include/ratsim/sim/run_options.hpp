#pragma once

#include <cstdint>
#include <functional>

#include "ratsim/sim/step_event.hpp"
#include "ratsim/workload/workload.hpp"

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
  /// Also give the counts of each GPU and station.
  bool per_gpu = false;
  /// Iterations that run first, and are left out of every figure and of what the observers see.
  std::uint32_t warmup = 0;
  /// Gives the workload of each iteration after the first, such as one with new routing. They count from 0,
  /// the warm-up included. It is asked several times, and must give the same GPUs and as many sections.
  std::function<Workload(std::uint32_t iteration)> redraw{};
};

inline constexpr std::uint32_t max_iterations = 1'000'000;

}  // namespace ratsim
