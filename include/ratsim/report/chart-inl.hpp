#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ratsim/core/error.hpp"
#include "ratsim/report/chart.hpp"
#include "ratsim/report/text_table.hpp"

namespace ratsim {

RATSIM_INLINE TextTable to_table(const LineChart& chart) {
  const auto cell = [](const ChartAxis& axis, double value) {
    const bool named = value >= 0 && value < static_cast<double>(axis.categories.size());
    return named ? axis.categories[static_cast<std::size_t>(value)] : fmt::format("{}", value);
  };
  const auto heading = [](const ChartAxis& axis) {
    return axis.scale == Scale::bytes ? axis.label + " (bytes)" : axis.label;
  };
  TextTable table{.columns = {"series", heading(chart.x), heading(chart.y), "estimated"}};
  const bool margins = std::ranges::any_of(chart.series, [](const Series& series) {
    return std::ranges::any_of(series.points, [](const ChartPoint& point) { return point.margin > 0; });
  });
  if (margins) {
    table.columns.emplace_back("margin of the 95% interval");
  }
  for (const Series& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      table.rows.push_back({series.name, cell(chart.x, point.x), cell(chart.y, point.y),
                            point.estimated ? "true" : "false", fmt::format("{}", point.margin)});
      table.rows.back().resize(table.columns.size());
    }
  }
  return table;
}

RATSIM_INLINE TextTable to_table(const HeatMap& chart) {
  TextTable table{.columns = {chart.x.label, chart.y.label, chart.value.label}};
  if (chart.cells.size() != chart.y.categories.size() ||
      std::ranges::any_of(chart.cells, [&](const std::vector<double>& row) {
        return row.size() != chart.x.categories.size();
      })) {
    throw InputError("a heat map needs a cell for each pair of its categories");
  }
  for (std::size_t row = 0; row < chart.cells.size(); ++row) {
    for (std::size_t column = 0; column < chart.cells[row].size(); ++column) {
      const double value = chart.cells[row][column];
      table.rows.push_back({chart.x.categories[column], chart.y.categories[row],
                            std::isfinite(value) ? fmt::format("{}", value) : ""});
    }
  }
  return table;
}

RATSIM_INLINE TextTable to_table(const BarChart& chart) {
  TextTable table{.columns = {chart.row_label, "part", chart.value_label}};
  for (const BarRow& row : chart.rows) {
    for (std::size_t part = 0; part < std::min(row.values.size(), chart.parts.size()); ++part) {
      table.rows.push_back({row.label, chart.parts[part], fmt::format("{}", row.values[part])});
    }
  }
  return table;
}

}  // namespace ratsim
