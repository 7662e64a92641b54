#pragma once

// The flags that several commands share.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <string>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/io/column_list.hpp"

namespace ratsim::cli {

inline void add_settings(CLI::App& command, SettingsArguments& settings) {
  const std::string group = "Settings, later ones winning ('ratsim config --describe' lists the keys)";
  command
      .add_option("--preset", settings.preset,
                  "Start from this preset (default paper; 'ratsim config --presets' lists them)")
      ->type_name("NAME")
      ->group(group);
  command
      .add_option_function<std::string>(
          "--network", [&settings](const std::string& name) { settings.network = load_network(name); },
          "Take the fabric from an ASTRA-sim network file")
      ->type_name("FILE")
      ->group(group);
  command.add_option("--config", settings.file, "Read any subset of the settings from JSON")
      ->type_name("FILE")
      ->group(group);
  command.add_option("--set", settings.assignments, "Change one setting; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->group(group);
}

inline void add_shape(CLI::App& command, WorkloadArguments& workload) {
  command.add_option("--gpus", workload.gpus, "GPUs in the pod, 2 to 1024 (default 16, or the file's)")
      ->type_name("N");
  command
      .add_option("--size", workload.size,
                  "One GPU's buffer (default 1MiB); shmem: an object (64KiB); random: an access (256B)")
      ->type_name("SIZE");
  const std::string group = "Options of some workloads";
  for (const WorkloadOption& option : workloads_for({}).options()) {
    std::string flag = "--" + option.name;
    std::ranges::replace(flag, '_', '-');
    const auto take = [&workload, key = option.name](const std::string& value) {
      workload.options[key] = value;
    };
    if (option.words == std::vector<std::string>{"false", "true"}) {
      command.add_flag_callback(flag, [take] { take("true"); }, option.meaning)->group(group);
      continue;
    }
    std::string form = option.form;
    for (const std::string& word : option.words) {
      form += (form.empty() ? "" : "|") + word;
    }
    command.add_option_function<std::string>(flag, take, option.meaning)->type_name(form)->group(group);
  }
}

inline void add_reorder_window(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--reorder-window", arguments.reorder_window,
                  "How far a trace's rows may be out of time order (default 4096)")
      ->type_name("ROWS");
}

inline void add_trace_input(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--format", arguments.trace_in_format,
                  "The trace's format, if neither its content nor its name tells: ratsim, nvbit, accel-sim, "
                  "accel-sim-list, champsim, champsim-cloudsuite, gem5 or oracle-general")
      ->type_name("NAME");
  command
      .add_option("--addresses", arguments.addresses,
                  "Keep only the requests from FIRST up to but not including END")
      ->type_name("FIRST..END");
}

/// For the commands that take no workload. The others have it among the workload's options.
inline void add_columns(CLI::App& command, WorkloadArguments& workload) {
  command
      .add_option_function<std::string>(
          "--columns", [&workload](const std::string& names) { workload.options["columns"] = names; },
          std::string(columns_help))
      ->type_name("NAMES");
}

inline CLI::Option* add_trace_format(CLI::App& command, const std::string& flag, OutputArguments& out,
                                     const std::string& meaning) {
  return command.add_option(flag, out.trace_format, meaning)
      ->type_name("")
      ->check(CLI::IsMember({"text", "binary"}));
}

inline void add_workload_options(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--pretranslate", arguments.settings.pretranslate,
                  "Ask for the pages this long before each collective")
      ->type_name("LEAD");
  add_shape(command, arguments.workload);
  command.add_option("--iterations", arguments.iterations, "Repeat on a pod that stays warm (default 1)")
      ->type_name("N");
  command.add_option("--warmup", arguments.warmup, "Iterations that run first and are left out (default 0)")
      ->type_name("N");
  command.add_flag("--redraw", arguments.redraw,
                   "Draw the routing and all else random anew for each iteration");
}

inline void add_seeds(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--seeds", arguments.seeds,
                  "Repeat with this many seeds, and give means with 95% intervals")
      ->type_name("N");
}

inline void add_threads(CLI::App& command, Arguments& arguments, const std::string& usual) {
  command
      .add_option("--threads", arguments.threads,
                  "Use at most this many threads (default " + usual + "); results stay the same")
      ->type_name("N");
}

inline void add_json(CLI::App& command, OutputArguments& out) {
  command.add_flag("--json", out.json, "Print the result as JSON");
}

inline void add_report(CLI::App& command, OutputArguments& out) {
  add_json(command, out);
  command.add_option("--report", out.report, "Write one HTML page with charts, which opens offline")
      ->type_name("FILE");
}

inline void add_tables(CLI::App& command, OutputArguments& out) {
  add_report(command, out);
  command.add_option("--csv", out.csv, "Write a row for each point, with all its figures and settings")
      ->type_name("FILE");
}

inline void add_chart_choice(CLI::App& command, OutputArguments& out) {
  CLI::Option* report = command.get_option("--report");
  command.add_option("--x", out.x, "The varied key along the bottom of the charts")
      ->type_name("KEY")
      ->needs(report);
  command.add_option("--series", out.series, "The one that tells the lines apart")
      ->type_name("KEY")
      ->needs(report);
  command.add_option("--y", out.y, "A number of the result to chart; repeatable")
      ->type_name("FIELD")
      ->allow_extra_args(false)
      ->needs(report);
}

/// What `sweep` and `search` share.
inline void add_grid(CLI::App& command, Arguments& arguments) {
  command.add_option("--vary", arguments.sweep.axes, "One dimension of the grid; repeatable")
      ->type_name("KEY=VALUES")
      ->allow_extra_args(false);
  add_workload_options(command, arguments);
  add_seeds(command, arguments);
  CLI::Option* folder =
      command.add_option("--out", arguments.out.folder, "Keep each point in this folder, and resume from it")
          ->type_name("FOLDER");
  command.add_flag("--retry-failed", arguments.sweep.retry_failed, "Run the folder's failed points again")
      ->needs(folder);
  command
      .add_option("--shard", arguments.sweep.shard,
                  "Do only part I of N, from 0; slurm or mpi asks the launcher")
      ->type_name("I/N")
      ->needs(folder);
  add_threads(command, arguments, "all cores");
  add_tables(command, arguments.out);
}

inline void add_simulation(CLI::App& command, Arguments& arguments) {
  OutputArguments& out = arguments.out;
  add_threads(command, arguments, "all cores, up to 8");
  command.add_flag("--per-gpu", arguments.per_gpu,
                   "Also give the counts of each GPU, and in JSON of each station");
  add_report(command, out);
  command.add_option("--requests", out.requests, "Write every translated request's record as CSV")
      ->type_name("FILE");
  CLI::Option* timeline = command
                              .add_option("--timeline", out.timeline,
                                          "Write transfers, walks, stalls and queue depths for Perfetto")
                              ->type_name("FILE");
  command.add_option("--timeline-gpus", out.timeline_gpus, "Show at most this many GPUs (default 64)")
      ->type_name("N")
      ->needs(timeline);
  command
      .add_option("--timeline-slices", out.timeline_slices,
                  "And this many slices of each kind on each (default 1000)")
      ->type_name("N")
      ->needs(timeline);
  add_settings(command, arguments.settings);
}

}  // namespace ratsim::cli
