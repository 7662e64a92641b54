#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/core/detail/setting_text.hpp"
#include "ratsim/core/setting_list.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/report/text_table.hpp"
#include "ratsim/study/sweep_result.hpp"
#include "ratsim/study/sweep_table.hpp"
#include "ratsim/workload/collective_options.hpp"
#include "ratsim/workload/generators.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline Cells result_cells(const PointResult& point) {
  Cells cells;
  for (const auto& field : point.result.items()) {
    if (field.value().is_object()) {
      for (const auto& inner : field.value().items()) {
        cells.emplace_back(field.key() + "." + inner.key(), text_of(inner.value()));
      }
    } else if (!field.value().is_array() && field.key() != "gpus") {
      cells.emplace_back(field.key(), text_of(field.value()));
    }
  }
  constexpr std::size_t most_sections = 16;
  if (point.result.contains("sections") && point.result["sections"].size() <= most_sections) {
    for (const Json& section : point.result["sections"]) {
      for (const char* field : {"time_ns", "added_ns", "slowdown"}) {
        cells.emplace_back(fmt::format("sections.{}.{}", text_of(section["name"]), field),
                           text_of(section[field]));
      }
    }
  }
  return cells;
}

RATSIM_INLINE Cells experiment_cells(const PointResult& point) {
  const Experiment& experiment = point.experiment;
  const WorkloadSpec& workload = experiment.workload;
  const std::string asked_gpus = workload.gpus ? std::to_string(*workload.gpus) : "";
  const std::optional<Bytes> size = !workload.size && is_collective(without_generator_prefix(workload.name))
                                        ? AllToAll{}.size
                                        : workload.size;
  Cells cells = {{"point", std::to_string(point.point)},
                 {"status", point.ok() ? "ok" : "failed"},
                 {"error", point.error},
                 {"method", std::string(to_string(experiment.method))},
                 {"workload", workload.name},
                 {"gpus", point.result.contains("gpus") ? text_of(point.result["gpus"]) : asked_gpus},
                 {"size", size ? to_string(*size) : ""},
                 {"size_bytes", size ? std::to_string(size->count()) : ""},
                 {"iterations", std::to_string(experiment.iterations)}};
  if (experiment.warmup > 0) {
    cells.emplace_back("warmup", std::to_string(experiment.warmup));
  }
  cells.insert(cells.end(), workload.options.begin(), workload.options.end());
  return cells;
}

[[nodiscard]] inline Cells setting_cells(const PointResult& point) {
  Cells cells;
  for_each_setting(point.experiment.config, [&](const SettingInfo& info, const auto& value) {
    cells.emplace_back(info.key, setting_text(info.key, value));
  });
  return cells;
}

/// Null for an estimate, a failure, or a point that an older release stored.
[[nodiscard]] inline const Json* communication_of(const PointResult& point) {
  return point.result.contains("communication") ? &point.result["communication"] : nullptr;
}

RATSIM_INLINE bool any_hides_cost(const std::vector<PointResult>& points) {
  return std::ranges::any_of(points, [](const PointResult& point) {
    return communication_of(point) != nullptr &&
           hides_cost(point["ideal_time_ns"], point["communication.ideal_time_ns"]);
  });
}

RATSIM_INLINE bool any_negative(const std::vector<PointResult>& points) {
  return std::ranges::any_of(points,
                             [](const PointResult& point) { return point.ok() && point["added_ns"] < 0; });
}

RATSIM_INLINE TextTable brief_table(const SweepResult& result) {
  TextTable table;
  for (const Axis& axis : result.sweep.axes) {
    table.columns.push_back(axis.key);
  }
  table.columns.insert(table.columns.end(), {"slowdown", "time", "added", "share"});
  const bool communication = any_hides_cost(result.points);
  if (communication) {
    table.columns.insert(table.columns.end(), {"communication slowdown", "communication time"});
  }
  for (const PointResult& point : result.points) {
    std::vector<std::string>& row = table.rows.emplace_back(values_at(result.sweep, point.point));
    if (point.ok()) {
      row.insert(row.end(),
                 {fmt::format("{:.3f}x", point["slowdown"]), in_ns(point["time_ns"]),
                  in_ns(point["added_ns"]), fmt::format("{:.1f}%", 100 * point["translation_share"])});
      if (communication && communication_of(point) != nullptr) {
        row.insert(row.end(), {fmt::format("{:.3f}x", point["communication.slowdown"]),
                               in_ns(point["communication.time_ns"])});
      }
    } else {
      row.push_back("failed: " + point.error);
    }
  }
  return table;
}

}  // namespace detail

RATSIM_INLINE TextTable to_table(const std::vector<PointResult>& points) {
  TextTable table{.rows = std::vector<std::vector<std::string>>(points.size())};
  std::map<std::string, std::size_t> positions;
  for (const auto cells_of : {detail::experiment_cells, detail::result_cells, detail::setting_cells}) {
    for (std::size_t row = 0; row < points.size(); ++row) {
      for (auto& [column, text] : cells_of(points[row])) {
        const auto [position, added] = positions.emplace(column, positions.size());
        if (added) {
          table.columns.push_back(column);
        }
        table.rows[row].resize(positions.size());
        table.rows[row][position->second] = std::move(text);
      }
    }
  }
  return table;
}

RATSIM_INLINE std::string to_csv(const SweepResult& result) { return to_csv(to_table(result.points)); }

RATSIM_INLINE std::string summary(const SweepResult& result) {
  return to_text(detail::brief_table(result)) +
         (detail::any_negative(result.points) ? fmt::format("\n{}\n", detail::why_negative) : "");
}

}  // namespace ratsim
