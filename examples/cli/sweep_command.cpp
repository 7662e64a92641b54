// `sweep` and `merge`, which end with the same outputs.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "inputs.hpp"
#include "outputs.hpp"
#include "progress.hpp"
#include "ratsim/study/merge.hpp"
#include "ratsim/study/sweep.hpp"
#include "ratsim/study/sweep_report.hpp"
#include "workloads.hpp"

namespace cli {
namespace {

/// Opened before the work, so that a bad path is found at once.
class SweepOutputs {
 public:
  SweepOutputs(const OutputArguments& out, std::vector<std::string> inputs)
      : out_(out),
        outputs_(std::move(inputs)),
        csv_(outputs_.open("--csv", out.csv)),
        report_(outputs_.open("--report", out.report)) {}

  void finish(const ratsim::SweepResult& result) {
    print_notes(result.notes);
    if (csv_ != nullptr) {
      *csv_ << ratsim::to_csv(result);
    }
    if (report_ != nullptr) {
      *report_ << ratsim::report(result).html();
    }
    outputs_.finish(printed(result, out_));
  }

 private:
  OutputArguments out_;
  Outputs outputs_;
  std::ostream* csv_;
  std::ostream* report_;
};

void fail_if_any_did(const ratsim::SweepResult& result) {
  if (result.failures() > 0) {
    throw ratsim::Error(fmt::format("{} of {} points failed", result.failures(), result.points.size()));
  }
}

/// The flags win over a sweep file.
ratsim::Sweep plan_of(const Arguments& arguments, Workloads& workloads) {
  ratsim::Sweep plan;
  WorkloadArguments workload = arguments.workload;
  if (workload.name && ratsim::detail::trim(workloads.content(*workload.name)).starts_with('{')) {
    std::istringstream text(workloads.content(*workload.name));
    plan = ratsim::read_sweep(text, *workload.name);
    ratsim::detail::blaming(*workload.name, [&] { ratsim::detail::check_sweep(plan, workloads.factory()); });
    workload.name.reset();
  }
  ratsim::Experiment& base = plan.base;
  base.workload = merge_workload(workload, base.workload);
  base.config = merge_settings(arguments.settings, base.config);
  base.iterations = count_or("--iterations", arguments.iterations, base.iterations);
  base.method = arguments.sweep.estimate ? ratsim::Method::estimate : base.method;
  const auto from_file = static_cast<std::ptrdiff_t>(plan.axes.size());
  for (const std::string& text : arguments.sweep.axes) {
    const ratsim::Axis axis = ratsim::detail::blaming("--vary", [&] { return ratsim::vary(text); });
    const auto end = plan.axes.begin() + from_file;
    if (const auto same = std::ranges::find(plan.axes.begin(), end, axis.key, &ratsim::Axis::key);
        same != end) {
      *same = axis;
    } else {
      plan.axes.push_back(axis);
    }
  }
  if (plan.axes.empty()) {
    throw ratsim::InputError("nothing is varied; add for example --vary size=1MiB..16MiB");
  }
  return plan;
}

std::vector<std::string> inputs_of(const Arguments& arguments, const ratsim::Sweep& plan) {
  std::vector<std::string> inputs = {arguments.settings.file.value_or(""),
                                     arguments.workload.name.value_or(""), plan.base.workload.name};
  if (const auto varied = std::ranges::find(plan.axes, "workload", &ratsim::Axis::key);
      varied != plan.axes.end()) {
    inputs.insert(inputs.end(), varied->values.begin(), varied->values.end());
  }
  if (arguments.out.folder) {
    inputs.push_back(*arguments.out.folder + "/sweep.json");
  }
  return inputs;
}

/// So that `--report` may name a file in a folder that is still to be made.
void prepare(const std::optional<std::string>& folder) {
  if (std::error_code reported_later; folder) {
    std::filesystem::create_directories(*folder, reported_later);
  }
}

}  // namespace

void sweep_command(const Arguments& arguments) {
  Workloads workloads;
  const ratsim::Sweep plan = plan_of(arguments, workloads);
  ProgressLine progress;
  ratsim::SweepOptions options{.folder = arguments.out.folder,
                               .retry_failed = arguments.sweep.retry_failed,
                               .threads = count_or("--threads", arguments.threads, usable_cores()),
                               .workloads = workloads.factory(),
                               .on_progress = points_done_on(progress)};
  if (arguments.sweep.shard) {
    options.shard =
        ratsim::detail::blaming("--shard", [&] { return ratsim::parse_shard(*arguments.sweep.shard); });
  }
  ratsim::detail::check_sweep(plan, options.workloads);
  prepare(arguments.out.folder);
  SweepOutputs outputs(arguments.out, inputs_of(arguments, plan));
  ratsim::SweepResult result = ratsim::sweep(plan, options);
  progress.clear();
  if (result.reused > 0) {
    result.notes.push_back(
        fmt::format("{} of {} points were already done", result.reused, result.points.size()));
  }
  outputs.finish(result);
  // A launcher would kill the other shards if one failed. Their merge reports it instead.
  if (!arguments.sweep.shard) {
    fail_if_any_did(result);
  }
}

void merge_command(const Arguments& arguments) {
  const std::vector<std::string>& folders = arguments.merge.folders;
  const std::optional<std::string> target =
      !arguments.out.folder && folders.size() == 1 ? folders.front() : arguments.out.folder;
  std::vector<std::string> inputs = {target.value_or(folders.front()) + "/sweep.json"};
  for (const std::string& folder : folders) {
    inputs.push_back(folder + "/sweep.json");
  }
  prepare(arguments.out.folder);
  SweepOutputs outputs(arguments.out, inputs);
  const ratsim::SweepResult result =
      ratsim::merge({folders.begin(), folders.end()}, {.folder = target, .partial = arguments.merge.partial});
  outputs.finish(result);
  fail_if_any_did(result);
}

}  // namespace cli
