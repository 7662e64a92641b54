#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/core/cores.hpp"
#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/study/detail/point_runner.hpp"
#include "ratsim/study/detail/sweep_folder.hpp"
#include "ratsim/study/detail/tasks.hpp"
#include "ratsim/study/shard.hpp"
#include "ratsim/study/sweep.hpp"

namespace ratsim {
namespace detail {

/// Throws the first point's error if no point has usable settings.
inline void check_any_usable(const Sweep& plan, const MmuModel& mmu) {
  for (std::size_t point = count_points(plan) - 1; point > 0; --point) {
    try {
      validate(experiment_at(plan, point).config, mmu);
      return;
    } catch (const ConfigError&) {
      continue;
    }
  }
  validate(experiment_at(plan, 0).config, mmu);
}

/// Points are dealt out from the heaviest down, so that shards take about equally long.
[[nodiscard]] inline std::vector<std::size_t> points_of(const Sweep& plan, Shard shard) {
  checked_shard(shard.index, shard.count);
  std::vector<std::pair<double, std::size_t>> ranked(count_points(plan));
  for (std::size_t point = 0; point < ranked.size(); ++point) {
    ranked[point] = {-weight_of(experiment_at(plan, point)), point};
  }
  std::ranges::sort(ranked);
  std::vector<std::size_t> mine;
  for (std::size_t rank = shard.index; rank < ranked.size(); rank += shard.count) {
    mine.push_back(ranked[rank].second);
  }
  std::ranges::sort(mine);
  return mine;
}

}  // namespace detail

RATSIM_INLINE SweepResult sweep(Sweep plan, const SweepOptions& options) {
  plan.base.config = options.mmu.config_in_force(plan.base.config);
  check_sweep(plan, options.workloads);
  detail::check_any_usable(plan, options.mmu);
  detail::checked_count("threads", options.threads);
  const std::vector<std::size_t> mine = detail::points_of(plan, options.shard);
  const detail::SweepIdentity identity = detail::identity_of(plan, options.workloads);
  std::optional<detail::SweepFolder> folder;
  if (options.folder) {
    folder = detail::SweepFolder::claim(*options.folder, identity);
  }

  SweepResult result{.sweep = plan, .points = std::vector<PointResult>(mine.size())};
  if (folder) {
    folder->note_version(result.notes);
  }
  detail::PointRunner runner(options.mmu, options.workloads);
  std::vector<detail::Task> tasks;
  for (std::size_t at = 0; at < mine.size(); ++at) {
    PointResult& slot = result.points[at];
    if (std::optional<PointResult> kept = folder ? folder->load(mine[at], result.notes) : std::nullopt;
        kept && (kept->ok() || !options.retry_failed)) {
      slot = std::move(*kept);
      ++result.reused;
      continue;
    }
    slot = {.point = mine[at], .experiment = experiment_at(plan, mine[at])};
    tasks.push_back({detail::weight_of(slot.experiment), [&](const std::function<void(double)>& tell) {
                       slot = runner.run(slot.point, slot.experiment, tell);
                       if (folder) {
                         folder->store(slot);
                       }
                     }});
  }
  detail::run_tasks(std::move(tasks), options.threads, options.on_progress);
  result.ideal_runs = runner.ideal_runs();
  if (folder && options.shard.count == 1) {
    folder->store_tables(result);
  }
  return result;
}

}  // namespace ratsim
