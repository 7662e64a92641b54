#pragma once

#include <filesystem>
#include <functional>
#include <iostream>
#include <string>

#include "ratsim/analytic/compare_policies.hpp"
#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/cli/outputs.hpp"
#include "ratsim/cli/trace_input.hpp"
#include "ratsim/io/trace_reader.hpp"
#include "ratsim/report/policy_report.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/study/answer.hpp"
#include "ratsim/study/axis.hpp"
#include "ratsim/workload/generators.hpp"

namespace ratsim::cli {

inline CompareOptions compare_options(const PoliciesArguments& arguments) {
  CompareOptions options{.index = arguments.index};
  if (arguments.entries) {
    options.entries.clear();
    const Axis axis = vary("--entries=" + *arguments.entries);
    for (const std::string& value : axis.values) {
      options.entries.push_back(count_or("--entries", value, 0));
    }
  }
  if (arguments.ways != "full") {
    options.ways = count_or("--ways", arguments.ways, 0);
  }
  for (const std::uint32_t entries : options.entries) {
    if (entries % options.ways.value_or(1) != 0) {
      throw InputError(fmt::format("--ways: {} ways do not divide {} entries", *options.ways, entries));
    }
  }
  return options;
}

RATSIM_INLINE void policies_command(const Arguments& arguments) {
  const Config config = load_settings(arguments);
  const CompareOptions options = compare_options(arguments.policies);
  const WorkloadSpec spec = merge_workload(arguments.workload, arguments.settings);
  WorkloadLibrary workloads = workloads_for(arguments.settings);
  std::optional<Workload> workload;
  const auto ends = [&](std::string_view suffix) { return spec.name.ends_with(suffix); };
  if (arguments.policies.workload || is_generator(spec.name) || ends(".xml") || ends(".json") ||
      ends(".et") || ends(".et.gz") || std::filesystem::is_directory(spec.name)) {
    if (arguments.addresses || !arguments.trace_in_format.empty()) {
      throw InputError(
          fmt::format("{}: is run as a workload, and --addresses and --format are for traces", spec.name));
    }
    workload = workloads.open(spec, config);
  }
  std::optional<TraceFile> input;
  if (!workload && (spec.gpus || spec.size || spec.options.size() > spec.options.count("columns") ||
                    arguments.iterations || arguments.warmup || arguments.redraw)) {
    throw InputError(fmt::format(
        "{}: is read as a trace, which has no size or shape; add --workload to run it", spec.name));
  }
  Outputs outputs(with_settings_files(
      workload ? workloads.files() : input.emplace(spec.name, arguments.trace_in_format).files(spec.name),
      arguments.settings));
  std::ostream* report = outputs.open("--report", arguments.out.report);

  AccessLog log(config, arguments.policies.per == "station" ? TablePer::station : TablePer::gpu);
  if (workload) {
    run_translated(arguments.mmu, *workload, config,
                   run_options(with_repeats(arguments, {spec, config}), workloads.factory()),
                   observe_each(log));
  } else {
    TraceReader trace = open_trace(*input, arguments, config);
    const std::size_t printed_notes = trace.notes().size();
    for (const Arrival& arrival : trace) {
      log.add(arrival);
    }
    print_notes(trace.notes(), printed_notes);
  }
  const PolicyComparison comparison = compare_policies(log, options);
  print_notes(comparison.notes);
  if (report != nullptr) {
    *report << ratsim::report(comparison, spec.name).html();
  }
  outputs.finish(printed(comparison, arguments.out));
}

}  // namespace ratsim::cli
