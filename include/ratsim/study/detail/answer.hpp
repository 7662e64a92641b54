#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <exception>
#include <functional>
#include <new>

#include "ratsim/analytic/estimate_by_name.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/study/detail/ideal_runs.hpp"
#include "ratsim/study/sweep_result.hpp"
#include "ratsim/workload/alltoall.hpp"

namespace ratsim::detail {

/// Roughly in proportion to the time that an experiment takes.
[[nodiscard]] inline double weight_of(const Experiment& experiment) {
  const AllToAll usual;
  const WorkloadSpec& workload = experiment.workload;
  return experiment.method == Method::estimate
             ? 1.0
             : 1.0 + static_cast<double>(workload.size.value_or(usual.size).count()) *
                         workload.gpus.value_or(usual.gpus) *
                         (1.0 * experiment.warmup + experiment.iterations);
}

[[nodiscard]] inline RunResult simulate(const MmuModel& mmu, const Experiment& experiment,
                                        const WorkloadFactory& factory, IdealRuns& ideals,
                                        const std::function<void(double)>& tell) {
  // The ideal run is quicker, and often not needed.
  constexpr double translated_part = 0.8;
  const Config& config = experiment.config;
  const Workload workload = factory.make(experiment.workload, config);
  RunResult result = run_translated(mmu, workload, config,
                                    {.iterations = experiment.iterations,
                                     .on_progress = [&](double done) { tell(translated_part * done); },
                                     .warmup = experiment.warmup});
  add_ideal_times(result, ideals.times(workload, experiment, [&] {
    return ideal_times(
        mmu, workload, result,
        {.iterations = experiment.iterations,
         .on_progress = [&](double done) { tell(translated_part + (1 - translated_part) * done); },
         .warmup = experiment.warmup});
  }));
  return result;
}

[[nodiscard]] inline Estimate estimate_one(const MmuModel& mmu, const Experiment& experiment) {
  if (experiment.iterations != 1 || experiment.warmup > 0) {
    throw InputError("an estimate is of one cold iteration; simulate to repeat it");
  }
  if (mmu != stock_mmu()) {
    throw InputError("an estimate cannot know a policy type of your own; simulate it instead");
  }
  return estimate_by_name(experiment.workload, experiment.config);
}

/// A failure is an answer too.
[[nodiscard]] inline PointResult answer(const MmuModel& mmu, std::size_t point, const Experiment& experiment,
                                        const WorkloadFactory& factory, IdealRuns& ideals,
                                        const std::function<void(double)>& tell) {
  PointResult answered{.point = point, .experiment = experiment};
  try {
    answered.result = experiment.method == Method::estimate
                          ? to_json(estimate_one(mmu, experiment))
                          : to_json(simulate(mmu, experiment, factory, ideals, tell));
    answered.result.erase("schema_version");
    answered.result.erase("config");
  } catch (const std::bad_alloc&) {
    answered.error = "out of memory";
  } catch (const std::exception& error) {
    answered.error = *error.what() == '\0' ? "failed with no message" : valid_utf8(error.what());
  }
  return answered;
}

}  // namespace ratsim::detail
