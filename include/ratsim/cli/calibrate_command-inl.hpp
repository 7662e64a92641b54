#pragma once

#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/cli/notes.hpp"
#include "ratsim/cli/outputs.hpp"
#include "ratsim/cli/progress.hpp"
#include "ratsim/io/config_json.hpp"
#include "ratsim/io/input_file.hpp"
#include "ratsim/study/calibrate.hpp"

namespace ratsim::cli {

RATSIM_INLINE void calibrate_command(const Arguments& arguments) {
  const CalibrateArguments& own = arguments.calibrate;
  const SettingsArguments& settings = arguments.settings;
  const std::optional<CollectiveKind> kind =
      own.collective
          ? std::optional(blaming("--collective", [&] { return parse_collective(*own.collective); }))
          : std::nullopt;
  std::vector<TimedCollective> times;
  for (const std::string& log : own.logs) {
    std::ifstream file = log == "-" ? std::ifstream() : open_input(log);
    const std::vector<TimedCollective> more =
        log == "-" ? read_nccl_times(std::cin, "standard input", kind) : read_nccl_times(file, log, kind);
    times.insert(times.end(), more.begin(), more.end());
  }
  if (!settings.preset && !settings.network && !settings.file) {
    throw InputError(
        "the fit keeps the links that it is given; name the nearest machine, as in --preset h100");
  }
  const Config config = load_settings(arguments);
  Outputs outputs(with_settings_files(own.logs, settings));
  std::ostream* const out = outputs.open_settings("--out", own.settings_out);
  ProgressLine progress;
  const auto tell = [&](const Progress& so_far) {
    progress.update([&](double seconds) { return time_left(so_far.fraction, seconds); });
  };
  const Calibration result =
      calibrate(times, config, {count_or("--threads", arguments.threads, all_cores()), tell, arguments.mmu});
  progress.clear();
  *out << dump(to_json(result.config));
  print_notes({"the settings are in " + own.settings_out});
  outputs.finish(printed(result, arguments.out));
}

}  // namespace ratsim::cli
