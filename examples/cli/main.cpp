// The ratsim program: its flags, its help and its exit status.
#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <new>
#include <string>

#include "arguments.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/version.hpp"

namespace {

constexpr int failure = 1;
constexpr int bad_input = 2;

void add_settings(CLI::App& command, cli::SettingsArguments& settings) {
  const std::string group = "Settings, later ones winning ('ratsim config --describe' lists the keys)";
  command.add_option("--preset", settings.preset, "Start from this preset: paper")
      ->type_name("NAME")
      ->group(group);
  command.add_option("--config", settings.file, "Read any subset of the settings from JSON")
      ->type_name("FILE")
      ->group(group);
  command.add_option("--set", settings.assignments, "Change one setting; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->group(group);
}

void add_simulation(CLI::App& command, cli::Arguments& arguments) {
  command
      .add_option("--threads", arguments.threads,
                  "Use at most this many threads (default 1); results stay the same")
      ->type_name("N");
  command.add_flag("--json", arguments.json, "Print the result as JSON");
  command.add_option("--requests", arguments.requests_out, "Write every translated request's record as CSV")
      ->type_name("FILE");
  add_settings(command, arguments.settings);
}

void add_run(CLI::App& app, cli::Arguments& arguments) {
  CLI::App& run = *app.add_subcommand("run", "Simulate a pod, with and without translation");
  cli::WorkloadArguments& workload = arguments.workload;
  run.add_option("WORKLOAD", workload.name, "alltoall, or a file: an MSCCL XML schedule or a transfer table")
      ->type_name("")
      ->required();
  run.add_option("--gpus", workload.gpus, "GPUs in the pod, 2 to 1024 (default 16, or the file's)")
      ->type_name("N");
  run.add_option("--size", workload.size, "One GPU's buffer (default 1MiB)")->type_name("SIZE");
  run.add_option("--layout", workload.layout,
                 "alltoall: one buffer (default), or each source on pages of its own")
      ->type_name("")
      ->check(CLI::IsMember({"contiguous", "paged"}));
  run.add_option("--placement", workload.placement,
                 "MSCCL: write to the final place (default), or to staging buffers")
      ->type_name("")
      ->check(CLI::IsMember({"logical", "staged"}));
  run.add_flag("--in-place", workload.in_place,
               "MSCCL: share input and output where the schedule allows both ways");
  run.add_option("--iterations", arguments.iterations, "Repeat on a pod that stays warm (default 1)")
      ->type_name("N");
  run.add_option("--trace", arguments.trace_out, "Write the NPA arrivals as a trace for 'ratsim replay'")
      ->type_name("FILE");
  add_simulation(run, arguments);
  run.footer(R"(Examples:
  ratsim run alltoall --gpus 16 --size 1MiB
  ratsim run alltoall --gpus 64 --size 16MiB --set l2.entries=32 --json
  ratsim run schedule.xml --size 3MiB --set pod.gpus_per_node=1 --placement staged
  ratsim run transfers.csv --iterations 3 --trace arrivals.csv

A transfer table has the columns src, dst, npa and bytes, and may have op, time_ns, id, after and tenant.)");
  run.callback([&] { cli::run_command(arguments); });
}

void add_replay(CLI::App& app, cli::Arguments& arguments) {
  CLI::App& replay = *app.add_subcommand("replay", "Replay NPA arrivals through Link MMUs alone");
  replay.add_option("TRACE", arguments.trace_in, "A trace file, or - for standard input")
      ->type_name("")
      ->required();
  replay
      .add_option("--reorder-window", arguments.reorder_window,
                  "How far rows may be out of time order (default 4096)")
      ->type_name("ROWS");
  add_simulation(replay, arguments);
  replay.footer(R"(Examples:
  ratsim replay arrivals.csv --set l1.entries=8 --requests records.csv
  printf '0x0\n0x200000\n' | ratsim replay -

A trace has the column npa, and may have cycle or time_ns, station, src, dst, op, bytes and tenant.)");
  replay.callback([&] { cli::replay_command(arguments); });
}

void add_config(CLI::App& app, cli::Arguments& arguments) {
  CLI::App& config =
      *app.add_subcommand("config", "Print the settings in force, as JSON that --config reads back");
  CLI::Option* describe = config.add_flag("--describe", arguments.describe,
                                          "Print a table with each setting's source and meaning");
  config.add_flag("--json", arguments.json, "Print JSON (the default)")->excludes(describe);
  add_settings(config, arguments.settings);
  config.footer(R"(Examples:
  ratsim config --describe
  ratsim config --set l2.entries=32 --set fabric.credits=256 > mine.json)");
  config.callback([&] { cli::config_command(arguments); });
}

int dispatch(int argc, char** argv) {
  CLI::App app("Simulates reverse address translation in a UALink or NVLink pod.", "ratsim");
  app.set_version_flag("--version", "ratsim " + std::string(ratsim::version));
  app.require_subcommand(0, 1);
  cli::Arguments arguments;
  add_run(app, arguments);
  add_replay(app, arguments);
  add_config(app, arguments);
  app.footer(R"(Examples:
  ratsim run alltoall --gpus 16 --size 1MiB
  ratsim replay arrivals.csv --set l1.entries=8
  ratsim run --help

Exit status: 0 on success, 2 for bad input or usage, 1 for anything else.)");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_input;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return bad_input;
  }
  return 0;
}

int complain(const char* message, int status) {
  std::cerr << "ratsim: " << message << '\n';
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    std::ios::sync_with_stdio(false);
    return dispatch(argc, argv);
  } catch (const ratsim::InputError& error) {
    return complain(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", failure);
  } catch (const std::exception& error) {
    return complain(error.what(), failure);
  }
}
