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
  for (const Series& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      table.rows.push_back(
          {series.name, cell(chart.x, point.x), cell(chart.y, point.y), point.estimated ? "true" : "false"});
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
