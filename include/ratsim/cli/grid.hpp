#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/cli/outputs.hpp"
#include "ratsim/core/settings.hpp"
#include "ratsim/study/search_report.hpp"
#include "ratsim/study/sweep.hpp"
#include "ratsim/study/sweep_json.hpp"
#include "ratsim/study/sweep_report.hpp"
#include "ratsim/study/sweep_table.hpp"
#include "ratsim/workload/generators.hpp"

// What `sweep`, `search` and `merge` share: the grid that the flags span, and the outputs.
namespace ratsim::cli {

inline ChartChoice chart_choice(const OutputArguments& out) { return {out.x, out.series, out.y}; }

/// Opened before the work, so that a bad path is found at once.
class SweepOutputs {
 public:
  SweepOutputs(const OutputArguments& out, std::vector<std::string> inputs)
      : out_(out),
        outputs_(std::move(inputs)),
        csv_(outputs_.open("--csv", out.csv)),
        report_(outputs_.open("--report", out.report)) {}

  void add(std::string_view flag, const std::optional<std::string>& path, std::string_view text) {
    if (std::ostream* file = outputs_.open(flag, path)) {
      *file << text;
    }
  }

  template <Printable Result>
  void finish(const Result& result) {
    print_notes(result.notes);
    // The threads print the workloads' notes in no fixed order.
    std::ranges::sort(notes_so_far().texts);
    if (csv_ != nullptr) {
      *csv_ << to_csv(result);
    }
    if (report_ != nullptr) {
      *report_ << page_of(result).html();
    }
    outputs_.finish(printed(result, out_));
  }

 private:
  [[nodiscard]] Report page_of(const SweepResult& result) const { return report(result, chart_choice(out_)); }
  [[nodiscard]] static Report page_of(const SearchResult& result) { return report(result); }

  OutputArguments out_;
  Outputs outputs_;
  std::ostream* csv_;
  std::ostream* report_;
};

/// The keys to which flags give one value.
inline std::set<std::string> fixed_keys(const WorkloadArguments& workload, const Arguments& arguments) {
  std::set<std::string> keys;
  for (const auto& [key, given] : {std::pair{"workload", workload.name.has_value()},
                                   {"gpus", workload.gpus.has_value()},
                                   {"size", workload.size.has_value()},
                                   {"preset", arguments.settings.preset || arguments.settings.network},
                                   {"iterations", arguments.iterations.has_value()},
                                   {"warmup", arguments.warmup.has_value()},
                                   {"seeds", arguments.seeds.has_value()},
                                   {"redraw", arguments.redraw},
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
    keys.emplace(key_of(assignment));
  }
  return keys;
}

/// Empty if the argument is a workload.
inline std::optional<Sweep> sweep_file(const std::string& name, WorkloadLibrary& workloads,
                                       const MmuModel& mmu) {
  if (is_generator(name) || workloads.format_of(name) != nullptr) {
    return std::nullopt;
  }
  std::istringstream text(workloads.text(name));
  Sweep plan = read_sweep(text, name, mmu);
  blaming(name, [&] { check_sweep(plan, workloads.factory()); });
  return plan;
}

/// In any of these presets. `base` says which parts there are.
inline std::set<std::string> keys_that_file_changes(const std::optional<std::string>& file,
                                                    const std::vector<std::string>& presets,
                                                    const Config& base) {
  std::set<std::string> keys;
  if (!file) {
    return keys;
  }
  for (const std::string& name : presets) {
    const Config alone = apply_sources({.preset = name}, base);
    for (const SettingInfo& info : ratsim::detail::differences(alone, apply_sources({.file = file}, alone))) {
      keys.emplace(info.key);
    }
  }
  return keys;
}

/// The flags win over a sweep file.
inline Sweep plan_of(const Arguments& arguments, WorkloadLibrary& workloads) {
  Sweep plan;
  WorkloadArguments workload = arguments.workload;
  if (const auto file = workload.name ? sweep_file(*workload.name, workloads, arguments.mmu) : std::nullopt) {
    if (arguments.settings.preset) {
      throw InputError("--preset would replace all the settings of the sweep file; name it there instead");
    }
    plan = *file;
    workload.name.reset();
  }
  Experiment& base = plan.base;
  base.workload = merge_workload(workload, arguments.settings, base.workload);
  base.config = merge_settings(arguments, base.config);
  base = with_repeats(arguments, base);
  base.method = arguments.sweep.estimate ? Method::estimate : base.method;
  const std::set<std::string> fixed = fixed_keys(workload, arguments);
  if (arguments.settings.network && std::ranges::any_of(arguments.sweep.axes, [](const std::string& axis) {
        return vary(axis).key == "pod.stations";
      })) {
    throw InputError("--network gives the rate of a whole GPU, which varying pod.stations would change");
  }
  std::erase_if(plan.axes, [&](const Axis& axis) { return fixed.contains(axis.key); });
  for (std::set<std::string> varied; const std::string& text : arguments.sweep.axes) {
    const Axis axis = blaming("--vary", [&] { return vary(text); });
    if (fixed.contains(axis.key) || !varied.insert(axis.key).second) {
      throw ConfigError(axis.key, "is varied, and also given by another argument");
    }
    if (const auto same = std::ranges::find(plan.axes, axis.key, &Axis::key); same != plan.axes.end()) {
      *same = axis;
    } else {
      plan.axes.push_back(axis);
    }
  }
  if (plan.axes.empty()) {
    throw InputError("nothing is varied; add for example --vary size=1MiB..16MiB");
  }
  // A preset would otherwise win over a value that is given, but is the default.
  if (const auto presets = std::ranges::find(plan.axes, "preset", &Axis::key); presets != plan.axes.end()) {
    std::set<std::string> given =
        keys_that_file_changes(arguments.settings.file, presets->values, base.config);
    std::erase_if(given,
                  [&](const std::string& key) { return std::ranges::count(plan.axes, key, &Axis::key) > 0; });
    given.insert(fixed.begin(), fixed.end());
    for (const std::string& key : given) {
      if (is_setting_key(key) && get(base.config, key) == get(Config(), key)) {
        plan.axes.push_back({key, {get(base.config, key)}});
      }
    }
  }
  return plan;
}

inline std::vector<std::string> files_read_by(const Arguments& arguments, const Sweep& plan,
                                              WorkloadLibrary& workloads) {
  for (const std::string& name : inputs_of(plan, workloads.factory())) {
    static_cast<void>(workloads.fingerprint(name));
  }
  return with_settings_files(workloads.files(), arguments.settings);
}

/// Keeps other outputs off a folder's own files. One may lie beside them, even if the folder is still to be
/// made.
inline void guard(const std::string& folder, const Arguments& arguments) {
  const OutputArguments& out = arguments.out;
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path root = fs::weakly_canonical(fs::current_path() / folder / "x", ignored).parent_path();
  for (const std::optional<std::string>& name : {out.csv, out.report, arguments.search.save}) {
    if (!name || name->empty()) {
      continue;
    }
    const fs::path path = fs::weakly_canonical(fs::absolute(*name), ignored);
    if (path.parent_path() == root / "points" || path == root / "sweep.json" ||
        path == root / "results.json" || path == root / "search.json" ||
        (path == root / "results.csv" && name != out.csv) ||
        (path == root / "cheapest.json" && name != arguments.search.save)) {
      throw InputError(fmt::format("{}: belongs to the folder {}", *name, folder));
    }
    if (path.parent_path() == root && folder == out.folder) {
      fs::create_directories(root, ignored);
    }
  }
}

/// It also checks what a shard and a folder ask of the other outputs.
inline SweepOptions grid_options(const Arguments& arguments, WorkloadLibrary& workloads) {
  SweepOptions options{.folder = arguments.out.folder,
                       .retry_failed = arguments.sweep.retry_failed,
                       .threads = count_or("--threads", arguments.threads, SweepOptions{}.threads),
                       .workloads = workloads.factory(),
                       .mmu = arguments.mmu};
  if (arguments.sweep.shard) {
    options.shard = blaming("--shard", [&] { return parse_shard(*arguments.sweep.shard); });
  }
  if (options.shard.count > 1 && (arguments.out.csv || arguments.out.report)) {
    throw InputError("a shard has only some of the points; give --csv and --report to 'ratsim merge'");
  }
  if (arguments.out.folder) {
    guard(*arguments.out.folder, arguments);
  }
  return options;
}

}  // namespace ratsim::cli
