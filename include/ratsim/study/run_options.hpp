#pragma once

#include <cstdint>

#include "ratsim/io/generate.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/study/sweep_plan.hpp"

namespace ratsim {

/// Its iterations, its warm-up and its redraws.
[[nodiscard]] inline RunOptions run_options(const Experiment& experiment, const WorkloadFactory& factory) {
  RunOptions options{.iterations = experiment.iterations, .warmup = experiment.warmup};
  if (redraws(experiment)) {
    options.redraw = [experiment, make = factory.make](std::uint32_t iteration) {
      WorkloadSpec spec = experiment.workload;
      // The low half counts the seeds, so no two of them share a draw.
      spec.draw += std::uint64_t{iteration} << 32U;
      return make(spec, experiment.config);
    };
  }
  return options;
}

}  // namespace ratsim
