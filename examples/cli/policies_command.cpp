#include <functional>
#include <iostream>
#include <string>

#include "arguments.hpp"
#include "inputs.hpp"
#include "outputs.hpp"
#include "ratsim/analytic/compare_policies.hpp"
#include "ratsim/io/trace_reader.hpp"
#include "ratsim/sim/run.hpp"
#include "ratsim/study/axis.hpp"
#include "ratsim/study/policy_report.hpp"
#include "workloads.hpp"

namespace cli {
namespace {

ratsim::CompareOptions compare_options(const PoliciesArguments& arguments) {
  ratsim::CompareOptions options{.index = arguments.index};
  if (arguments.entries) {
    options.entries.clear();
    const ratsim::Axis axis = ratsim::vary("--entries=" + *arguments.entries);
    for (const std::string& value : axis.values) {
      options.entries.push_back(count_or("--entries", value, 0));
    }
  }
  if (arguments.ways != "full") {
    options.ways = count_or("--ways", arguments.ways, 0);
  }
  for (const std::uint32_t entries : options.entries) {
    if (entries % options.ways.value_or(1) != 0) {
      throw ratsim::InputError(
          fmt::format("--ways: {} ways do not divide {} entries", *options.ways, entries));
    }
  }
  return options;
}

}  // namespace

void policies_command(const Arguments& arguments) {
  const ratsim::Config config = load_settings(arguments.settings);
  const ratsim::CompareOptions options = compare_options(arguments.policies);
  const ratsim::WorkloadSpec spec = merge_workload(arguments.workload, arguments.settings);
  Workloads workloads(arguments.settings.network);
  std::optional<ratsim::Workload> workload;
  const auto ends = [&](std::string_view suffix) { return spec.name.ends_with(suffix); };
  if (arguments.policies.workload || ratsim::is_generator(spec.name) || ends(".xml") || ends(".json") ||
      ends(".et") || ends(".et.gz")) {
    workload = workloads.make(spec, config);
  }
  Outputs outputs(
      with_settings_files(workload ? workloads.files() : std::vector{spec.name}, arguments.settings));
  std::ostream* report = outputs.open("--report", arguments.out.report);

  ratsim::AccessLog log(
      config, arguments.policies.per == "station" ? ratsim::TablePer::station : ratsim::TablePer::gpu);
  if (workload) {
    static_cast<void>(ratsim::detail::translated_run<ratsim::DefaultPolicy>(
        *workload, config, {.iterations = count_or("--iterations", arguments.iterations, 1)},
        ratsim::AnyObserver(std::ref(log))));
  } else if (spec.gpus || spec.size || spec.options.size() > spec.options.count("columns") ||
             arguments.iterations) {
    throw ratsim::InputError(fmt::format(
        "{}: is read as a trace, which has no size or shape; add --workload to run it", spec.name));
  } else {
    TraceInput input(spec.name);
    ratsim::TraceReader trace = open_trace(input, arguments, config);
    const std::size_t printed_notes = trace.notes().size();
    for (const ratsim::Arrival& arrival : trace) {
      log.add(arrival);
    }
    print_notes(trace.notes(), printed_notes);
  }
  const ratsim::PolicyComparison comparison = ratsim::compare_policies(log, options);
  print_notes(comparison.notes);
  if (report != nullptr) {
    *report << ratsim::report(comparison, spec.name).html();
  }
  outputs.finish(printed(comparison, arguments.out));
}

}  // namespace cli
