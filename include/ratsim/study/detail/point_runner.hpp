#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

#include "ratsim/analytic/estimate_by_name.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/study/detail/ideal_runs.hpp"
#include "ratsim/study/detail/seed_means.hpp"
#include "ratsim/study/run_options.hpp"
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
                         (1.0 * experiment.warmup + experiment.iterations) * experiment.seeds;
}

/// Runs experiments, which share their runs with free translation. Thread-safe.
class PointRunner {
 public:
  using Tell = std::function<void(double)>;

  PointRunner(MmuModel mmu, WorkloadFactory factory) : mmu_(mmu), factory_(std::move(factory)) {}

  [[nodiscard]] std::size_t ideal_runs() const { return ideals_.count(); }

  /// One of its seeds, which count from 0.
  [[nodiscard]] RunResult simulate(Experiment experiment, std::uint32_t seed, const Tell& tell,
                                   std::uint32_t threads = 1) {
    // The ideal run is quicker, and often not needed.
    constexpr double translated_part = 0.8;
    Config& config = experiment.config;
    experiment.workload.draw += seed;
    config.gpu.skew_seed += static_cast<std::uint32_t>(experiment.workload.draw);
    config.mmu.seed += static_cast<std::uint32_t>(experiment.workload.draw);
    const Workload workload = factory_.make(experiment.workload, config);
    RunOptions options = run_options(experiment, factory_);
    options.threads = threads;
    options.on_progress = [&](double done) { tell(translated_part * done); };
    RunResult result = run_translated(mmu_, workload, config, options);
    options.on_progress = [&](double done) { tell(translated_part + (1 - translated_part) * done); };
    add_ideal_times(result, ideals_.times(workload, experiment,
                                          [&] { return ideal_times(mmu_, workload, result, options); }));
    return result;
  }

  /// What `keep` makes of each of its seeds.
  template <std::invocable<const RunResult&> Keep>
  [[nodiscard]] std::vector<std::invoke_result_t<Keep, const RunResult&>> each_seed(
      const Experiment& experiment, const Tell& tell, std::uint32_t threads, Keep keep) {
    std::vector<std::invoke_result_t<Keep, const RunResult&>> kept(experiment.seeds);
    for (std::uint32_t seed = 0; seed < experiment.seeds; ++seed) {
      kept[seed] = keep(
          simulate(experiment, seed, [&](double done) { tell((seed + done) / experiment.seeds); }, threads));
    }
    return kept;
  }

  /// A failure is an answer too.
  [[nodiscard]] PointResult run(std::size_t point, const Experiment& experiment, const Tell& tell,
                                std::uint32_t threads = 1) {
    PointResult answered{.point = point, .experiment = experiment};
    try {
      answered.result = experiment.method == Method::estimate ? to_json(estimate(experiment))
                                                              : means(experiment, tell, threads);
      answered.result.erase("schema_version");
      answered.result.erase("config");
    } catch (const std::bad_alloc&) {
      answered.error = "out of memory";
    } catch (const std::exception& error) {
      answered.error = *error.what() == '\0' ? "failed with no message" : valid_utf8(error.what());
    }
    return answered;
  }

 private:
  [[nodiscard]] Json means(const Experiment& experiment, const Tell& tell, std::uint32_t threads) {
    return over_seeds(
        each_seed(experiment, tell, threads, [](const RunResult& run) { return to_json(run); }));
  }

  [[nodiscard]] Estimate estimate(const Experiment& experiment) const {
    if (experiment.iterations != 1 || experiment.warmup > 0 || experiment.seeds > 1) {
      throw InputError("an estimate is of one cold iteration; simulate to repeat it");
    }
    if (mmu_ != stock_mmu()) {
      throw InputError("an estimate cannot know a policy type of your own; simulate it instead");
    }
    return estimate_by_name(experiment.workload, experiment.config);
  }

  MmuModel mmu_;
  WorkloadFactory factory_;
  IdealRuns ideals_;
};

}  // namespace ratsim::detail
