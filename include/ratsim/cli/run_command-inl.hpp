#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/cli/outputs.hpp"
#include "ratsim/cli/progress.hpp"
#include "ratsim/cli/watchers.hpp"
#include "ratsim/core/cores.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/sim/simulate.hpp"

namespace ratsim::cli {

RATSIM_INLINE void run_command(const Arguments& arguments) {
  const Config config = load_settings(arguments);
  const WorkloadSpec spec = merge_workload(arguments.workload, arguments.settings);
  WorkloadLibrary workloads = workloads_for(arguments.settings);
  const Workload workload = workloads.open(spec, config);
  Outputs outputs(with_settings_files(workloads.files(), arguments.settings));
  Watchers watchers(arguments.out, outputs, config, &workload);

  ProgressLine progress;
  const RunOptions options{.iterations = count_or("--iterations", arguments.iterations, 1),
                           .threads = count_or("--threads", arguments.threads, std::min(all_cores(), 8U)),
                           .on_progress =
                               [&](double done) {
                                 outputs.check();
                                 progress.update([&](double seconds) { return time_left(done, seconds); });
                               },
                           .on_step = std::ref(watchers),
                           .short_cuts = !arguments.plain,
                           .per_gpu = arguments.per_gpu,
                           .warmup = warmup_or(arguments, 0)};
  const RunResult result = run(arguments.mmu, workload, config, options, watchers.observer());
  progress.clear();
  watchers.finish(result, spec.name);
  outputs.finish(printed(result, arguments.out));
}

}  // namespace ratsim::cli
