#pragma once

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/cli/outputs.hpp"
#include "ratsim/cli/progress.hpp"
#include "ratsim/cli/watchers.hpp"
#include "ratsim/core/cores.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/study/answer_report.hpp"

namespace ratsim::cli {

RATSIM_INLINE void run_command(const Arguments& arguments) {
  const Config config = load_settings(arguments);
  const WorkloadSpec spec = merge_workload(arguments.workload, arguments.settings);
  const Experiment experiment = with_repeats(arguments, {spec, config});
  if (arguments.out.timeline && redraws(experiment)) {
    throw InputError(
        "--timeline shows one graph, and here each iteration draws its own; use --steps in place of "
        "iterations");
  }
  WorkloadLibrary workloads = workloads_for(arguments.settings);
  const Workload workload = workloads.open(spec, config);
  Outputs outputs(with_settings_files(workloads.files(), arguments.settings));
  Watchers watchers(arguments.out, outputs, config, &workload);

  ProgressLine progress;
  RunOptions options = run_options(experiment, workloads.factory());
  options.threads = simulation_threads(arguments);
  options.on_progress = [&](double done) {
    outputs.check();
    progress.update([&](double seconds) { return time_left(done, seconds); });
  };
  if (arguments.out.timeline) {
    options.on_step = std::ref(watchers);
  }
  options.short_cuts = !arguments.plain;
  options.per_gpu = arguments.per_gpu;
  RunResult first = run(arguments.mmu, workload, config, options, watchers.observer());
  const Answer result = answer(experiment,
                               {.explain = arguments.explain,
                                .threads = count_or("--threads", arguments.threads, all_cores()),
                                .workloads = workloads.factory(),
                                .on_progress = points_done_on(progress, "further runs"),
                                .mmu = arguments.mmu},
                               std::move(first));
  progress.clear();
  watchers.finish(result, spec.name);
  outputs.finish(printed(result, arguments.out));
}

}  // namespace ratsim::cli
