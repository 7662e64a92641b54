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
#include "ratsim/sim/setting_notes.hpp"
#include "ratsim/study/sweep_result.hpp"
#include "ratsim/study/sweep_table.hpp"
#include "ratsim/workload/collective_options.hpp"
#include "ratsim/workload/generators.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline Cells result_cells(const PointResult& point) {
  Cells cells;
  const auto add = [&cells](const std::string& name, const Json& value) {
    if (name.ends_with("_interval") && value.size() == 2) {
      cells.insert(cells.end(), {{name + ".low", text_of(value[0])}, {name + ".high", text_of(value[1])}});
    } else if (!value.is_array() && name != "gpus") {
      cells.emplace_back(name, text_of(value));
    }
  };
  for (const auto& field : point.result.items()) {
    if (field.value().is_object()) {
      for (const auto& inner : field.value().items()) {
        add(field.key() + "." + inner.key(), inner.value());
      }
    } else {
      add(field.key(), field.value());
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

[[nodiscard]] inline Cells experiment_cells(const PointResult& point) {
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
  if (experiment.seeds > 1) {
    cells.emplace_back("seeds", std::to_string(experiment.seeds));
  }
  if (experiment.redraw) {
    cells.emplace_back("redraw", "true");
  }
  if (workload.draw > 0) {
    cells.emplace_back("draw", std::to_string(workload.draw));
  }
  cells.insert(cells.end(), workload.options.begin(), workload.options.end());
  return cells;
}

RATSIM_INLINE Cells common_cells(const Sweep& sweep) {
  Cells cells = experiment_cells({.experiment = sweep.base});
  std::erase_if(cells, [&](const Cells::value_type& cell) {
    const auto& [key, value] = cell;
    return key == "point" || key == "status" || key == "size_bytes" || value.empty() ||
           std::ranges::count(sweep.axes, key, &Axis::key) > 0;
  });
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

[[nodiscard]] inline bool any_negative(const std::vector<PointResult>& points) {
  return std::ranges::any_of(
      points, [](const PointResult& point) { return point.ok() && point.interval("added_ns").high() < 0; });
}

RATSIM_INLINE std::string as_slowdown(const Interval& slowdown) {
  return slowdown.margin > 0 ? fmt::format("{:.4f}x +/- {:.4f}", slowdown.mean, slowdown.margin)
                             : fmt::format("{:.3f}x", slowdown.mean);
}

RATSIM_INLINE std::string as_time(const Interval& ns) {
  return in_ns(ns.mean) + (ns.margin > 0 ? " +/- " + in_ns(ns.margin) : "");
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
  if (std::ranges::any_of(result.points,
                          [](const PointResult& point) { return point.has("tokens_per_second"); })) {
    table.columns.emplace_back("tokens a second");
  }
  for (const PointResult& point : result.points) {
    std::vector<std::string>& row = table.rows.emplace_back(values_at(result.sweep, point.point));
    if (!point.ok()) {
      row.push_back("failed: " + point.error);
      continue;
    }
    row.insert(row.end(), {as_slowdown(point.interval("slowdown")), in_ns(point["time_ns"]),
                           as_time(point.interval("added_ns")),
                           fmt::format("{:.1f}%", 100 * point["translation_share"])});
    if (communication && communication_of(point) != nullptr) {
      row.insert(row.end(), {as_slowdown(point.interval("communication.slowdown")),
                             in_ns(point["communication.time_ns"])});
    }
    if (point.has("tokens_per_second")) {
      row.push_back(grouped(fmt::format("{:.0f}", point["tokens_per_second"])));
    }
  }
  return table;
}

RATSIM_INLINE std::string cautions(const std::vector<PointResult>& points) {
  std::string text;
  if (std::ranges::any_of(points, [](const PointResult& point) { return point.has("seeds"); })) {
    const bool random = std::ranges::any_of(
        points, [](const PointResult& point) { return point.ok() && point.interval("time_ns").margin > 0; });
    text = random ? "Figures are means over the seeds, with 95% intervals. Points whose intervals overlap "
                    "may not differ.\n"
                  : nothing_random;
  }
  return text + (any_negative(points) ? fmt::format("{}\n", why_negative) : "");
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

RATSIM_INLINE std::vector<std::string> notes_on_settings(const SweepResult& result) {
  std::vector<Config> configs;
  for (const PointResult& point : result.points) {
    if (point.ok()) {
      configs.push_back(point.experiment.config);
    }
  }
  return notes_on(configs);
}

RATSIM_INLINE TextTable to_table(const SweepResult& result) {
  TextTable table = to_table(result.points);
  const std::vector<Axis>& axes = result.sweep.axes;
  if (const auto presets = std::ranges::find(axes, "preset", &Axis::key); presets != axes.end()) {
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      table.rows[row].resize(table.columns.size());
      table.rows[row].push_back(values_at(
          result.sweep, result.points[row].point)[static_cast<std::size_t>(presets - axes.begin())]);
    }
    table.columns.emplace_back("preset");
  }
  return table;
}

RATSIM_INLINE std::string to_csv(const SweepResult& result) { return to_csv(to_table(result)); }

RATSIM_INLINE std::string summary(const SweepResult& result) {
  const std::string cautions = detail::cautions(result.points);
  return to_text(detail::brief_table(result)) + (cautions.empty() ? "" : "\n" + cautions);
}

}  // namespace ratsim
