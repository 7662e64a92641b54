// `sweep` and `merge`, which end with the same outputs.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "inputs.hpp"
#include "outputs.hpp"
#include "progress.hpp"
#include "ratsim/sim/setting_notes.hpp"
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
    // The threads print the workloads' notes in no fixed order.
    std::ranges::sort(notes_so_far().texts);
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

/// The settings that no point can feel. In some points, a sweep may well turn off what a setting tunes.
std::vector<std::string> notes_on_settings(const ratsim::SweepResult& result) {
  std::vector<ratsim::Config> configs;
  for (const ratsim::PointResult& point : result.points) {
    if (point.ok()) {
      configs.push_back(point.experiment.config);
    }
  }
  return ratsim::notes_on(configs);
}

void fail_if_any_did(const ratsim::SweepResult& result) {
  if (result.failures() > 0) {
    throw ratsim::Error(fmt::format("{} of {} points failed", result.failures(), result.points.size()));
  }
}

/// The keys to which flags give one value.
std::set<std::string> fixed_keys(const WorkloadArguments& workload, const Arguments& arguments) {
  std::set<std::string> keys;
  for (const auto& [key, given] : {std::pair{"workload", workload.name.has_value()},
                                   {"gpus", workload.gpus.has_value()},
                                   {"size", workload.size.has_value()},
                                   {"preset", arguments.settings.preset || arguments.settings.network},
                                   {"iterations", arguments.iterations.has_value()},
                                   {"method", arguments.sweep.estimate},
                                   {"pretranslate.lead", arguments.settings.pretranslate.has_value()}}) {
    if (given) {
      keys.insert(key);
    }
  }
  for (const auto& [option, value] : workload.options) {
    keys.insert(option);
  }
  for (const std::string_view assignment : arguments.settings.assignments) {
    keys.emplace(ratsim::detail::trim(assignment.substr(0, assignment.find('='))));
  }
  return keys;
}

/// Empty if the argument is a workload.
std::optional<ratsim::Sweep> sweep_file(const std::string& name, Workloads& workloads) {
  const std::string& content = workloads.content(name);
  if ((!name.ends_with(".json") && !ratsim::detail::looks_like_json(content)) || is_json_workload(content)) {
    return std::nullopt;
  }
  std::istringstream text(workloads.content(name));
  ratsim::Sweep plan = ratsim::read_sweep(text, name);
  ratsim::detail::blaming(name, [&] { ratsim::detail::check_sweep(plan, workloads.factory()); });
  return plan;
}

/// The flags win over a sweep file.
ratsim::Sweep plan_of(const Arguments& arguments, Workloads& workloads) {
  ratsim::Sweep plan;
  WorkloadArguments workload = arguments.workload;
  if (const auto file = workload.name ? sweep_file(*workload.name, workloads) : std::nullopt) {
    if (arguments.settings.preset) {
      throw ratsim::InputError(
          "--preset would replace all the settings of the sweep file; name it there instead");
    }
    plan = *file;
    workload.name.reset();
  }
  ratsim::Experiment& base = plan.base;
  base.workload = merge_workload(workload, arguments.settings, base.workload);
  base.config = merge_settings(arguments.settings, base.config);
  base.iterations = count_or("--iterations", arguments.iterations, base.iterations);
  base.method = arguments.sweep.estimate ? ratsim::Method::estimate : base.method;
  const std::set<std::string> fixed = fixed_keys(workload, arguments);
  if (arguments.settings.network && std::ranges::any_of(arguments.sweep.axes, [](const std::string& axis) {
        return ratsim::vary(axis).key == "pod.stations";
      })) {
    throw ratsim::InputError(
        "--network gives the rate of a whole GPU, which varying pod.stations would change");
  }
  std::erase_if(plan.axes, [&](const ratsim::Axis& axis) { return fixed.contains(axis.key); });
  for (std::set<std::string> varied; const std::string& text : arguments.sweep.axes) {
    const ratsim::Axis axis = ratsim::detail::blaming("--vary", [&] { return ratsim::vary(text); });
    if (fixed.contains(axis.key) || !varied.insert(axis.key).second) {
      throw ratsim::ConfigError(axis.key, "is varied, and also given by another argument");
    }
    if (const auto same = std::ranges::find(plan.axes, axis.key, &ratsim::Axis::key);
        same != plan.axes.end()) {
      *same = axis;
    } else {
      plan.axes.push_back(axis);
    }
  }
  if (plan.axes.empty()) {
    throw ratsim::InputError("nothing is varied; add for example --vary size=1MiB..16MiB");
  }
  // A preset would otherwise win over a value that is given, but is the default.
  if (std::ranges::count(plan.axes, "preset", &ratsim::Axis::key) > 0) {
    for (const std::string& key : fixed) {
      if (ratsim::detail::is_setting_key(key) && get(base.config, key) == get(ratsim::Config(), key)) {
        plan.axes.push_back({key, {get(base.config, key)}});
      }
    }
  }
  return plan;
}

std::vector<std::string> inputs_of(const Arguments& arguments, const ratsim::Sweep& plan,
                                   Workloads& workloads) {
  static_cast<void>(ratsim::detail::fingerprints_of(plan, workloads.factory()));
  return with_settings_files(workloads.files(), arguments.settings);
}

/// Keeps other outputs off a folder's own files. One may lie beside them, even if the folder is still to be
/// made.
void guard(const std::string& folder, const OutputArguments& out) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path root = fs::weakly_canonical(fs::current_path() / folder / "x", ignored).parent_path();
  for (const std::optional<std::string>& name : {out.csv, out.report}) {
    if (!name || name->empty()) {
      continue;
    }
    const fs::path path = fs::weakly_canonical(fs::absolute(*name), ignored);
    if (path.parent_path() == root / "points" || path == root / "sweep.json" ||
        path == root / "results.json" || (path == root / "results.csv" && name == out.report)) {
      throw ratsim::InputError(fmt::format("{}: belongs to the folder {}", *name, folder));
    }
    if (path.parent_path() == root && folder == out.folder) {
      fs::create_directories(root, ignored);
    }
  }
}

}  // namespace

void sweep_command(const Arguments& arguments) {
  Workloads workloads(arguments.settings.network);
  const ratsim::Sweep plan = plan_of(arguments, workloads);
  ProgressLine progress;
  ratsim::SweepOptions options{
      .folder = arguments.out.folder,
      .retry_failed = arguments.sweep.retry_failed,
      .threads = count_or("--threads", arguments.threads, ratsim::SweepOptions{}.threads),
      .workloads = workloads.factory(),
      .on_progress = points_done_on(progress)};
  if (arguments.sweep.shard) {
    options.shard =
        ratsim::detail::blaming("--shard", [&] { return ratsim::parse_shard(*arguments.sweep.shard); });
  }
  if (options.shard.count > 1 && (arguments.out.csv || arguments.out.report)) {
    throw ratsim::InputError(
        "a shard has only some of the points; give --csv and --report to 'ratsim merge'");
  }
  if (arguments.out.folder) {
    guard(*arguments.out.folder, arguments.out);
  }
  SweepOutputs outputs(arguments.out, inputs_of(arguments, plan, workloads));
  ratsim::SweepResult result = ratsim::sweep(plan, options);
  progress.clear();
  print_notes(notes_on_settings(result));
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
  for (const std::string& folder : folders) {
    guard(folder, arguments.out);
  }
  guard(target.value_or(folders.front()), arguments.out);
  SweepOutputs outputs(arguments.out, {});
  const ratsim::SweepResult result =
      ratsim::merge({folders.begin(), folders.end()}, {.folder = target, .partial = arguments.merge.partial});
  outputs.finish(result);
  fail_if_any_did(result);
}

}  // namespace cli
