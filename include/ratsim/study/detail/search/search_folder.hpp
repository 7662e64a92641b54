#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/study/detail/point_runner.hpp"
#include "ratsim/study/detail/search/evidence.hpp"
#include "ratsim/study/detail/sweep_folder.hpp"
#include "ratsim/study/detail/tasks.hpp"
#include "ratsim/study/search_result.hpp"
#include "ratsim/study/sweep.hpp"

// The runs of a search, and what it keeps beside the files of a sweep.
namespace ratsim::detail {

/// The bound and the measure, which may change from one search of a folder to the next, and the most GPUs of
/// any condition.
struct SearchGoal {
  double max_slowdown;
  CostMeasure minimise;
  GpuId gpus;
  std::vector<std::string> conditions{};

  [[nodiscard]] static SearchGoal of(const std::filesystem::path& folder) {
    const std::filesystem::path path = folder / "search.json";
    const std::string text = read_text(path);
    return blaming(path.string(), [&] {
      const Json json = parse_json(text);
      check_keys(
          json,
          std::array<std::string_view, 5>{"conditions", "schema_version", "max_slowdown", "minimise", "gpus"},
          "a search");
      check_schema_version(json, sweep_schema_version);
      const Json bound = json.value("max_slowdown", Json());
      if (!bound.is_number()) {
        throw ConfigError("max_slowdown", "must be a number");
      }
      SearchGoal goal{bound.get<double>(), parse_cost_measure(text_of(json.value("minimise", Json()))),
                      checked_gpus(parse_count(text_of(json.value("gpus", Json()))))};
      for (const Json& key : json.value("conditions", Json::array())) {
        goal.conditions.push_back(text_of(key));
      }
      return goal;
    });
  }

  void store(const std::filesystem::path& folder) const {
    write_file(folder / "search.json", dump({{"schema_version", sweep_schema_version},
                                             {"max_slowdown", max_slowdown},
                                             {"minimise", to_string(minimise)},
                                             {"gpus", gpus},
                                             {"conditions", conditions}}));
  }

  friend bool operator==(const SearchGoal&, const SearchGoal&) = default;
};

inline void store_cheapest(const std::filesystem::path& folder, const SearchResult& result) {
  if (result.cheapest) {
    write_file(folder / "cheapest.json", dump(to_json(result.cheapest->config)));
  } else {
    // It answered another bound.
    std::filesystem::remove(folder / "cheapest.json");
  }
}

/// Gives a search its runs, from the folder if they are there.
class SearchRuns {
 public:
  SearchRuns(const Sweep& grid, const SweepOptions& options, SearchResult& result)
      : grid_(&grid), options_(&options), result_(&result), runner_(options.mmu, options.workloads) {
    if (options.folder) {
      folder_ = SweepFolder::claim(*options.folder, identity_of(grid, options.workloads));
      folder_->note_version(result.notes);
    }
  }

  void add(const std::set<std::size_t>& points, Evidence& evidence) {
    std::vector<PointResult> fresh;
    for (const std::size_t point : points) {
      if (!asked_.insert(point).second) {
        continue;
      }
      if (const std::optional<PointResult> kept =
              folder_ ? folder_->load(point, result_->notes) : std::nullopt;
          kept && (kept->ok() || !options_->retry_failed)) {
        evidence.add(*kept);
        ++result_->reused;
      } else {
        fresh.push_back({.point = point, .experiment = experiment_at(*grid_, point)});
      }
    }
    run(fresh, evidence.runs());
    for (const PointResult& point : fresh) {
      evidence.add(point);
    }
  }

 private:
  void run(std::vector<PointResult>& points, std::size_t done) {
    std::vector<Task> tasks;
    tasks.reserve(points.size());
    for (PointResult& slot : points) {
      tasks.push_back({weight_of(slot.experiment), [&](const PointRunner::Tell& tell) {
                         slot = runner_.run(
                             slot.point, slot.experiment, tell,
                             std::max(1U, options_->threads / static_cast<std::uint32_t>(points.size())));
                         if (folder_) {
                           folder_->store(slot);
                         }
                       }});
    }
    run_tasks(std::move(tasks), options_->threads, [&](const Progress& batch) {
      if (options_->on_progress) {
        options_->on_progress({.done = done + batch.done, .total = count_points(*grid_)});
      }
    });
  }

  const Sweep* grid_;
  const SweepOptions* options_;
  SearchResult* result_;
  PointRunner runner_;
  std::optional<SweepFolder> folder_;
  std::set<std::size_t> asked_;
};

}  // namespace ratsim::detail
