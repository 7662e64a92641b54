#pragma once

// Every command's flags and help.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ratsim/cli/options.hpp"
#include "ratsim/workload/generators.hpp"

namespace ratsim::cli {

inline void add_run(CLI::App& app, Arguments& arguments) {
  CLI::App& run = *app.add_subcommand("run", "Simulate a pod, with and without translation");
  run.add_option("WORKLOAD", arguments.workload.name,
                 fmt::format("{}; or a file: an MSCCL schedule, an MSCCL++ plan, a Chakra trace, a PyTorch "
                             "profile, NCCL's log, a transfer "
                             "table or a list of jobs",
                             fmt::join(generator_names(), ", ")))
      ->type_name("")
      ->required();
  add_workload_options(run, arguments);
  CLI::Option* trace =
      run.add_option("--trace", arguments.out.trace, "Write the NPA arrivals as a trace for 'ratsim replay'")
          ->type_name("FILE");
  add_trace_format(run, "--trace-format", arguments.out, "The format of that trace (default text)")
      ->needs(trace);
  run.add_flag("--no-short-cuts", arguments.plain, "Take the plain path everywhere; results stay the same");
  add_seeds(run, arguments);
  run.add_flag(
      "--explain", arguments.explain,
      "Rerun with each resource made ample and each assumed setting halved and doubled, and rank them");
  add_simulation(run, arguments);

  run.footer(R"(Examples:
  ratsim run alltoall --gpus 16 --size 1MiB --report run.html --timeline run.json
  ratsim run alltoall --gpus 64 --size 16MiB --set l2.entries=32 --json
  ratsim run schedule.xml --size 3MiB --set pod.gpus_per_node=1 --placement staged
  ratsim run alltoall --pretranslate 5us
  ratsim run moe --model qwen3-235b --layout deepep --routing skewed --preset gb200
  ratsim run llm --model llama-3-70b --gpus 8 --preset h100 --layers 2 --warmup 1
  ratsim run moe --seeds 5 --explain
  ratsim run traces/step.0.et --algorithm ring --network hgx.yml
  ratsim run transfers.csv --iterations 3 --trace arrivals.csv

A transfer table has the columns src, dst, npa and bytes, and may have op, time_ns, id, after and tenant.)");
  run.callback([&] { run_command(arguments); });
}

inline void add_estimate(CLI::App& app, Arguments& arguments) {
  CLI::App& estimate =
      *app.add_subcommand("estimate", "Answer the same question in closed form, and name the bottleneck");
  estimate
      .add_option("WORKLOAD", arguments.workload.name,
                  "alltoall, allreduce, allgather, reducescatter or broadcast")
      ->type_name("")
      ->required();
  add_shape(estimate, arguments.workload);
  add_json(estimate, arguments.out);
  add_settings(estimate, arguments.settings);
  estimate.footer(R"(Examples:
  ratsim estimate alltoall --gpus 1024 --size 4GiB
  ratsim estimate alltoall --size 16MiB --set mmu.page_size=64KiB --set walker.count=4 --json)");
  estimate.callback([&] { estimate_command(arguments); });
}

inline void add_replay(CLI::App& app, Arguments& arguments) {
  CLI::App& replay = *app.add_subcommand("replay", "Replay NPA arrivals through Link MMUs alone");
  replay
      .add_option("TRACE", arguments.trace_in,
                  "A trace, ours or another tool's, perhaps compressed, or - for standard input")
      ->type_name("")
      ->required();
  add_reorder_window(replay, arguments);
  add_columns(replay, arguments.workload);
  add_trace_input(replay, arguments);
  add_simulation(replay, arguments);
  replay.footer(R"(Examples:
  ratsim replay arrivals.csv --set l1.entries=8 --requests records.csv
  printf '0x0\n0x200000\n' | ratsim replay -
  ratsim replay no-header.txt --columns time_us,skip,npa
  ratsim replay kernelslist.g --addresses 0x7f0000000000..0x7f0040000000

A trace has the column npa, and may have cycle or time_ns, station, src, dst, op, bytes and tenant.
Without a time, requests arrive as fast as the MMU accepts them.)");
  replay.callback([&] { replay_command(arguments); });
}

inline void add_convert(CLI::App& app, Arguments& arguments) {
  CLI::App& convert =
      *app.add_subcommand("convert", "Turn any trace into our text form, or our compact binary one");
  convert
      .add_option("IN", arguments.trace_in,
                  "A trace, ours or another tool's, perhaps compressed, or - for standard input")
      ->type_name("")
      ->required();
  convert.add_option("OUT", arguments.out.trace, "The new trace, or - for standard output")
      ->type_name("")
      ->required();
  add_trace_format(convert, "--to", arguments.out, "The format of OUT")->required();
  add_columns(convert, arguments.workload);
  add_trace_input(convert, arguments);
  convert.footer(R"(Examples:
  ratsim convert arrivals.csv.gz arrivals.bin --to binary
  ratsim convert arrivals.bin - --to text | head)");
  convert.callback([&] { convert_command(arguments); });
}

inline void add_policies(CLI::App& app, Arguments& arguments) {
  CLI::App& policies =
      *app.add_subcommand("policies", "Count each replacement policy's misses, with no timing");
  PoliciesArguments& own = arguments.policies;
  policies.add_option("TRACE", arguments.workload.name, "A trace, or a workload whose arrivals to take")
      ->type_name("")
      ->required();
  policies.add_option("--entries", own.entries, "Table sizes, as a list or a range (default 32,512)")
      ->type_name("SIZES");
  policies.add_option("--ways", own.ways, "Ways of a set (default full)")->type_name("N");
  policies.add_option("--index", own.index, "Set index (default modulo)")
      ->type_name("")
      ->check(CLI::IsMember({"modulo", "hashed"}));
  policies
      .add_option("--per", own.per, "A table for each destination GPU (default), or each of its stations")
      ->type_name("")
      ->check(CLI::IsMember({"gpu", "station"}));
  policies.add_flag("--workload", own.workload, "The file is a transfer table or a schedule, to be run");
  add_reorder_window(policies, arguments);
  add_trace_input(policies, arguments);
  add_workload_options(policies, arguments);
  add_report(policies, arguments.out);
  add_settings(policies, arguments.settings);
  policies.footer(R"(Examples:
  ratsim policies arrivals.csv --entries 32,512 --ways 8 --report policies.html
  ratsim policies alltoall --gpus 48 --layout paged --per station --entries 8..64)");
  policies.callback([&] { policies_command(arguments); });
}

inline void add_sweep(CLI::App& app, Arguments& arguments) {
  CLI::App& sweep =
      *app.add_subcommand("sweep", "Run every combination of some settings, sizes and workloads");
  sweep
      .add_option("WORKLOAD", arguments.workload.name,
                  "As for run (default alltoall), or a JSON file of a whole sweep")
      ->type_name("");
  add_grid(sweep, arguments);
  add_chart_choice(sweep, arguments.out);
  sweep.add_flag("--estimate", arguments.sweep.estimate, "Use the closed form instead of simulating");
  add_settings(sweep, arguments.settings);
  sweep.footer(R"(Examples:
  ratsim sweep --vary gpus=8,16 --vary size=1MiB..64MiB --report sweep.html
  ratsim sweep --size 16MiB --vary l2.entries=16,32,512 --vary l1.latency=10ns..50ns:+10ns --out results
  mpirun -n 8 ratsim sweep plan.json --out results --shard mpi && ratsim merge results

KEY is a setting, an option of the workload (such as top_k), or preset, workload, gpus, size, iterations, warmup, redraw or method.
In a file of jobs it may be JOB:KEY.
A range doubles, unless it ends in :xFACTOR or :+STEP.)");
  sweep.callback([&] { sweep_command(arguments); });
}

inline void add_search(CLI::App& app, Arguments& arguments) {
  CLI::App& search =
      *app.add_subcommand("search", "Find the cheapest Link MMU that keeps the slowdown within a bound");
  SearchArguments& own = arguments.search;
  search.add_option("WORKLOAD", own.workloads, "One or more, as for run, or a JSON file of a whole sweep")
      ->type_name("")
      ->required();
  search.add_option("--max-slowdown", own.max_slowdown, "The bound, such as 1.03 or 3%")
      ->type_name("BOUND")
      ->required();
  search
      .add_option("--minimise,--minimize", own.minimise, "The cost: area (default), storage_bits or energy")
      ->type_name("COST");
  search
      .add_option("--save", own.save,
                  "Write the cheapest design's settings here; --out has them as cheapest.json")
      ->type_name("FILE");
  search
      .add_option("--under", own.conditions,
                  "Like --vary, but a design must meet the bound under every value")
      ->type_name("KEY=VALUES")
      ->allow_extra_args(false);
  add_grid(search, arguments);
  add_settings(search, arguments.settings);
  search.footer(R"(Examples:
  ratsim search moe --vary l1.entries=4..64 --vary l1.mshrs=2..64 --max-slowdown 50% --seeds 3 --save best.json
  ratsim search moe kv --vary l2.entries=64..4096 --vary fabric.credits=64..512 --max-slowdown 2 --out found --report found.html

Varied settings span the designs. A design must meet the bound under every value of any other key.
The exit status is 1 if none does.)");
  search.callback([&] { search_command(arguments); });
}

inline void add_merge(CLI::App& app, Arguments& arguments) {
  CLI::App& merge =
      *app.add_subcommand("merge", "Gather the shards of a sweep or a search, and name any missing points");
  merge.add_option("FOLDER", arguments.merge.folders, "The --out folders of the shards")
      ->type_name("")
      ->required();
  merge
      .add_option("--out", arguments.out.folder,
                  "Gather into this folder (default: FOLDER, if there is only one)")
      ->type_name("FOLDER");
  merge.add_flag("--partial", arguments.merge.partial, "Give what there is, even if points are missing");
  add_tables(merge, arguments.out);
  add_chart_choice(merge, arguments.out);
  merge.footer(R"(Examples:
  ratsim merge results --report sweep.html
  ratsim merge first-host second-host --out results)");
  merge.callback([&] { merge_command(arguments); });
}

inline void add_study(CLI::App& app, Arguments& arguments) {
  CLI::App& study = *app.add_subcommand("study", "Run a ready-made experiment and write its report");
  study
      .add_option("NAME", arguments.study.name,
                  "paper: each result of arXiv 2604.02473 beside ours; remedies: ways to hide cold misses; "
                  "moe, kv: live pages and the L2 that they need; tenants: what a neighbour costs; fabrics: "
                  "each preset; scale: what limits up to 1,024 GPUs; hardware: simulated beside measured")
      ->type_name("")
      ->check(CLI::IsMember({"paper", "remedies", "moe", "kv", "tenants", "fabrics", "scale", "hardware"}))
      ->required();
  CLI::Option* limit = study
                           .add_option("--simulate-up-to", arguments.study.simulate_up_to,
                                       "Estimate larger sizes, or leave them out (default 256MiB)")
                           ->type_name("SIZE");
  study.add_flag("--full", arguments.study.full, "Simulate every point")->excludes(limit);
  study
      .add_option("--input", arguments.study.inputs,
                  "moe: recorded routing; kv: a request trace; hardware: the folder of measurements")
      ->type_name("FILE")
      ->allow_extra_args(false);
  study.add_option("--gpus", arguments.workload.gpus, "scale: the largest pod (default 1024)")
      ->type_name("N");
  add_threads(study, arguments, "all cores");
  add_tables(study, arguments.out);
  add_settings(study, arguments.settings);
  study.footer(R"(Examples:
  ratsim study paper
  ratsim study moe --input expert_counts.csv
  ratsim study paper --set fabric.credits=256 --simulate-up-to 16MiB --report credits.html

The report goes to study-NAME.html unless --report is given.)");
  study.callback([&] { study_command(arguments); });
}

inline void add_calibrate(CLI::App& app, Arguments& arguments) {
  CLI::App& calibrate =
      *app.add_subcommand("calibrate", "Fit the nccl settings to times from your own machine");
  CalibrateArguments& own = arguments.calibrate;
  calibrate.add_option("LOG", own.logs, "The output of nccl-tests, or a table of aiconfigurator as CSV")
      ->type_name("")
      ->required();
  calibrate.add_option("--collective", own.collective, "What was timed, if neither a log nor its name says")
      ->type_name("NAME");
  calibrate.add_option("--out", own.settings_out, "Write the settings here (default calibrated.json)")
      ->type_name("FILE");
  add_threads(calibrate, arguments, "all cores");
  add_json(calibrate, arguments.out);
  add_settings(calibrate, arguments.settings);
  calibrate.footer(R"(Examples:
  ratsim calibrate all_reduce.log alltoall.log --preset h100 --out mine.json
  ratsim run allreduce --algorithm nccl --gpus 8 --config mine.json

The links are taken from the preset or the settings, so name the nearest one.)");
  calibrate.callback([&] { calibrate_command(arguments); });
}

inline void add_config(CLI::App& app, Arguments& arguments) {
  CLI::App& config =
      *app.add_subcommand("config", "Print the settings in force, as JSON that --config reads back");
  CLI::Option* describe = config.add_flag("--describe", arguments.describe,
                                          "Print a table with each setting's source and meaning");
  CLI::Option* presets =
      config.add_flag("--presets", arguments.list_presets, "List the presets")->excludes(describe);
  config.add_flag("--json", arguments.out.json, "Print JSON (the default)")
      ->excludes(describe)
      ->excludes(presets);
  add_settings(config, arguments.settings);
  config.footer(R"(Examples:
  ratsim config --describe
  ratsim config --set l2.entries=32 --set fabric.credits=256 > mine.json)");
  config.callback([&] { config_command(arguments); });
}

inline void add_commands(CLI::App& app, Arguments& arguments) {
  for (const auto add : {add_run, add_estimate, add_replay, add_convert, add_policies, add_sweep, add_search,
                         add_merge, add_study, add_calibrate, add_config}) {
    add(app, arguments);
  }
}

}  // namespace ratsim::cli
