#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <iostream>
#include <optional>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/cli/outputs.hpp"
#include "ratsim/cli/progress.hpp"
#include "ratsim/cli/trace_input.hpp"
#include "ratsim/cli/watchers.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/io/trace_reader.hpp"
#include "ratsim/sim/replayer.hpp"

namespace ratsim::cli {

RATSIM_INLINE void replay_command(const Arguments& arguments) {
  const Config config = load_settings(arguments);
  const std::uint32_t threads = simulation_threads(arguments);
  TraceFile input(arguments.trace_in, arguments.trace_in_format);
  TraceReader trace = open_trace(input, arguments, config);
  const std::size_t printed_notes = trace.notes().size();
  Outputs outputs(with_settings_files(input.files(arguments.trace_in), arguments.settings));
  Watchers watchers(arguments.out, outputs, config);

  ProgressLine progress;
  Replayer replayer(arguments.mmu, config, watchers.observer(), threads);
  for (std::uint64_t count = 0; const Arrival& arrival : trace) {
    replayer.add(arrival);
    if (++count % 65536 == 0) {
      outputs.check();
      progress.update([&](double /*seconds*/) {
        return fmt::format("{:.1f} million requests replayed", static_cast<double>(count) / 1e6);
      });
    }
  }
  const ReplayResult result = replayer.finish(arguments.per_gpu);
  progress.clear();
  print_notes(trace.notes(), printed_notes);
  watchers.finish(result, arguments.trace_in);
  outputs.finish(printed(result, arguments.out));
}

}  // namespace ratsim::cli
