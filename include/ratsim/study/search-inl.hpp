#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "ratsim/study/detail/search/pruner.hpp"
#include "ratsim/study/detail/search/search_folder.hpp"
#include "ratsim/study/search.hpp"

namespace ratsim {
namespace detail {

/// Also finds a workload that cannot be made, before any run.
[[nodiscard]] inline GpuId most_gpus(Sweep sweep, const WorkloadFactory& factory) {
  for (Axis& axis : sweep.axes) {
    axis.values.resize(is_setting_key(axis.key) ? 1 : axis.values.size());
  }
  GpuId most = 0;
  for (std::size_t point = 0; point < count_points(sweep); ++point) {
    const Experiment experiment = experiment_at(sweep, point);
    most = std::max(most, factory.make(experiment.workload, experiment.config).gpus());
  }
  return most;
}

/// Names what would let a design pass without being good.
inline void note_on_grid(const DesignSpace& space, std::vector<std::string>& notes) {
  const Design strongest = space.describe(space.strongest_like(space.by_cost().back()));
  const Config& base = space.grid().base.config;
  for (std::size_t at = 0; at < space.keys().size(); ++at) {
    const std::string& key = space.keys()[at];
    if ((key == "fabric.credits" || key == "fabric.tags") &&
        strength_of(key, strongest.values[at], false) < strength_of(key, get(base, key), false)) {
      notes.push_back(
          fmt::format("slowdowns are against free translation with {}={}, the most in the grid, and not {}",
                      key, strongest.values[at], get(base, key)));
    }
    if (key.ends_with("latency") || key.ends_with("bandwidth") || key == "mmu.clock") {
      notes.push_back(fmt::format(
          "{} costs nothing, so the search may pick any value; to require all, give it with --under", key));
    }
  }
}

inline void conclude(const DesignSpace& space, const Evidence& evidence, SearchResult& result) {
  result.keys = space.keys();
  result.grid_designs = space.by_cost().size();
  result.grid_runs = result.grid_designs * space.trials();
  result.runs = evidence.runs();
  note_on_grid(space, result.notes);
  if (result.grid_designs < space.size()) {
    result.notes.push_back(fmt::format("{} of {} designs cannot be built; the first: {}",
                                       space.size() - result.grid_designs, space.size(),
                                       space.first_refusal()));
  }
  for (double to_beat = HUGE_VAL; const std::size_t number : space.by_cost()) {
    if (const std::string error = evidence.error(number); !error.empty()) {
      result.notes.push_back(fmt::format("{} failed: {}", join(space.describe(number).values), error));
    } else if (evidence.designs().contains(number) && evidence.summary(number).seeds > 0) {
      Design& design = result.designs.emplace_back(space.describe(number));
      design.slowdown = evidence.summary(number).slowdown;
      design.seeds = static_cast<std::uint32_t>(evidence.summary(number).seeds);
      design.meets = evidence.complete(number) && !evidence.fails(number, result.search.max_slowdown);
      design.on_front = evidence.complete(number) && design.slowdown.high() < to_beat;
      to_beat = design.on_front || design.meets ? std::min(to_beat, design.slowdown.low()) : to_beat;
    }
  }
  if (const auto found = std::ranges::find_if(result.designs, &Design::meets);
      found != result.designs.end()) {
    result.cheapest = *found;
  }
}

}  // namespace detail

RATSIM_INLINE SearchResult search(Search plan, const SweepOptions& options) {
  using namespace detail;
  if (!std::isfinite(plan.max_slowdown) || plan.max_slowdown <= 1) {
    throw ConfigError("max_slowdown", "must be above 1: for 3% it is 1.03");
  }
  plan.sweep.base.config = options.mmu.config_in_force(plan.sweep.base.config);
  check_sweep(plan.sweep, options.workloads);
  checked_shard(options.shard.index, options.shard.count);
  const Sweep grid = search_grid(plan.sweep, plan.conditions);
  static_cast<void>(count_points(grid));
  const SearchGoal goal{plan.max_slowdown, plan.minimise, most_gpus(plan.sweep, options.workloads),
                        plan.conditions};
  const DesignSpace space(grid, goal.conditions, goal.gpus, goal.minimise, options.mmu);

  SearchResult result{.search = plan};
  SearchRuns runs(grid, options, result);
  if (options.folder) {
    goal.store(*options.folder);
  }
  Evidence evidence(space);
  Pruner pruner(space, evidence, options.shard,
                [&](const std::set<std::size_t>& points) { runs.add(points, evidence); });
  pruner.find_cheapest(plan.max_slowdown);
  pruner.trace_front(plan.max_slowdown);
  // The front's runs may have shown a cheaper design to pass after all.
  pruner.find_cheapest(plan.max_slowdown);
  conclude(space, evidence, result);
  if (options.folder && options.shard.count == 1) {
    store_cheapest(*options.folder, result);
  }
  return result;
}

RATSIM_INLINE bool is_search_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path / "search.json", ignored);
}

RATSIM_INLINE SearchResult merge_search(const std::vector<std::filesystem::path>& paths,
                                        const MergeOptions& options, const MmuModel& mmu) {
  using namespace detail;
  const SweepResult gathered = gather(paths, options.folder);
  const SearchGoal goal = SearchGoal::of(paths.front());
  for (const std::filesystem::path& path : paths) {
    if (SearchGoal::of(path) != goal) {
      throw InputError(fmt::format("{}: was searched for another bound or cost", path.string()));
    }
  }
  SearchResult result{.search = {gathered.sweep, goal.max_slowdown, goal.minimise, goal.conditions},
                      .reused = gathered.reused,
                      .notes = gathered.notes};
  Sweep& asked = result.search.sweep;
  if (asked.axes.size() < 2 || asked.axes.back().key != "draw") {
    throw InputError(fmt::format("{}: its sweep.json is not that of a search", paths.front().string()));
  }
  asked.base.seeds = static_cast<std::uint32_t>(asked.axes.back().values.size());
  asked.axes.pop_back();
  const DesignSpace space(gathered.sweep, goal.conditions, goal.gpus, goal.minimise, mmu);
  Evidence evidence(space);
  for (const PointResult& point : gathered.points) {
    if (space.usable(point.point / space.trials())) {
      evidence.add(point);
    }
  }
  conclude(space, evidence, result);
  const std::vector<bool> out = evidence.ruled_out(goal.max_slowdown);
  const auto first = std::ranges::find_if(space.by_cost(), [&](std::size_t design) { return !out[design]; });
  const bool settled = first == space.by_cost().end() || evidence.complete(*first);
  if (!settled) {
    result.notes.push_back(fmt::format("a shard has not finished: the design {} is still open",
                                       join(space.describe(*first).values)));
    if (!options.partial) {
      throw InputError(join(result.notes, "\n"));
    }
  }
  if (options.folder) {
    store_gathered(gathered, paths.front(), *options.folder);
    goal.store(*options.folder);
    if (settled) {
      store_cheapest(*options.folder, result);
    }
  }
  return result;
}

}  // namespace ratsim
