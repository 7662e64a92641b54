#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/grid.hpp"
#include "ratsim/cli/progress.hpp"
#include "ratsim/study/merge.hpp"
#include "ratsim/study/sweep.hpp"

namespace ratsim::cli {

inline void fail_if_any_did(const SweepResult& result) {
  if (result.failures() > 0) {
    throw Error(fmt::format("{} of {} points failed", result.failures(), result.points.size()));
  }
}

inline void fail_if_none_meets(const SearchResult& result) {
  if (!result.cheapest) {
    throw Error("no design meets the bound");
  }
}

/// `1.03`, `1.03x` or `3%`.
inline double parse_bound(std::string_view text) {
  const bool percent = text.ends_with('%');
  const double number =
      parse_ratio(text.substr(0, text.size() - (percent || text.ends_with('x') ? 1 : 0))).value();
  return percent ? (100 + number) / 100 : number;
}

RATSIM_INLINE void sweep_command(const Arguments& arguments) {
  WorkloadLibrary workloads = workloads_for(arguments.settings);
  const Sweep plan = plan_of(arguments, workloads);
  ProgressLine progress;
  SweepOptions options = grid_options(arguments, workloads);
  options.on_progress = points_done_on(progress);
  check_choice(chart_choice(arguments.out), plan);
  SweepOutputs outputs(arguments.out, files_read_by(arguments, plan, workloads));
  SweepResult result = sweep(plan, options);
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

RATSIM_INLINE void search_command(const Arguments& arguments) {
  const SearchArguments& own = arguments.search;
  WorkloadLibrary workloads = workloads_for(arguments.settings);
  Arguments grid = arguments;
  grid.workload.name = own.workloads.front();
  grid.sweep.axes.insert(grid.sweep.axes.end(), own.conditions.begin(), own.conditions.end());
  Search plan{plan_of(grid, workloads),
              blaming("--max-slowdown", [&] { return parse_bound(own.max_slowdown); }),
              blaming("--minimise", [&] { return parse_cost_measure(own.minimise); })};
  for (const std::string& condition : own.conditions) {
    plan.conditions.push_back(vary(condition).key);
  }
  if (own.workloads.size() > 1) {
    plan.sweep.axes.push_back({"workload", own.workloads});
  }
  ProgressLine progress;
  SweepOptions options = grid_options(arguments, workloads);
  options.on_progress = [&](const Progress& so_far) {
    progress.update([&](double /*seconds*/) { return fmt::format("{} runs done", so_far.done); });
  };
  if (options.shard.count > 1 && own.save) {
    throw InputError("a shard has only some of the designs; 'ratsim merge' writes cheapest.json");
  }
  const std::vector<std::string> inputs = files_read_by(arguments, plan.sweep, workloads);
  // A bad path must show before the work, but the file is only written if there is a design.
  std::vector<std::string> taken = inputs;
  taken.insert(taken.end(), {arguments.out.csv.value_or(""), arguments.out.report.value_or("")});
  static_cast<void>(Outputs(taken).open_settings("--save", own.save));
  SweepOutputs outputs(arguments.out, inputs);
  const SearchResult result = search(plan, options);
  progress.clear();
  if (result.reused > 0) {
    print_notes({fmt::format("{} of {} runs were already done", result.reused, result.runs)});
  }
  if (result.cheapest) {
    outputs.add("--save", own.save, dump(to_json(result.cheapest->config)));
  }
  outputs.finish(result);
  if (!arguments.sweep.shard) {
    fail_if_none_meets(result);
  }
}

RATSIM_INLINE void merge_command(const Arguments& arguments) {
  const std::vector<std::string>& folders = arguments.merge.folders;
  const std::optional<std::string> target =
      !arguments.out.folder && folders.size() == 1 ? folders.front() : arguments.out.folder;
  for (const std::string& folder : folders) {
    guard(folder, arguments);
  }
  guard(target.value_or(folders.front()), arguments);
  SweepOutputs outputs(arguments.out, {});
  const MergeOptions options{.folder = target, .partial = arguments.merge.partial};
  if (is_search_folder(folders.front())) {
    const SearchResult result = merge_search({folders.begin(), folders.end()}, options, arguments.mmu);
    outputs.finish(result);
    fail_if_none_meets(result);
    return;
  }
  const SweepResult result = merge({folders.begin(), folders.end()}, options);
  outputs.finish(result);
  fail_if_any_did(result);
}

}  // namespace ratsim::cli
