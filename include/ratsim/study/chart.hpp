#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ratsim/core/error.hpp"
#include "ratsim/study/text_table.hpp"

// What a chart shows. `to_svg` draws it.
namespace ratsim {

enum class Scale : std::uint8_t {
  linear,
  linear_from_zero,
  log,
  bytes,  ///< Logarithmic, and labelled in KiB, MiB and GiB.
};

struct ChartAxis {
  /// With its unit.
  std::string label{};
  Scale scale = Scale::linear;
  /// If there are any, the values 0, 1, 2... stand for these.
  std::vector<std::string> categories{};
};

struct ChartPoint {
  double x = 0;
  double y = 0;
  /// Drawn hollow, and reached by a dashed line.
  bool estimated = false;
  /// No line leads to it, as there is no data between it and the point before.
  bool after_gap = false;
};

struct Series {
  std::string name{};
  std::vector<ChartPoint> points{};
  /// Someone else's values: black crosses with no line.
  bool reference = false;
};

struct LineChart {
  std::string title{};
  ChartAxis x{};
  ChartAxis y{};
  std::vector<Series> series{};
};

struct BarRow {
  std::string label{};
  /// One for each of the chart's parts.
  std::vector<double> values{};
};

/// A row's parts lie end to end, or side by side.
struct BarChart {
  std::string title{};
  /// What the rows are, and what the values are, with the unit.
  std::string row_label{};
  std::string value_label{};
  std::vector<std::string> parts{};
  std::vector<BarRow> rows{};
  bool stacked = true;
  /// Skips some colours, so that a part has the same one as in another chart.
  std::size_t first_colour = 0;
};

[[nodiscard]] inline TextTable to_table(const LineChart& chart) {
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

[[nodiscard]] inline TextTable to_table(const BarChart& chart) {
  TextTable table{.columns = {chart.row_label, "part", chart.value_label}};
  for (const BarRow& row : chart.rows) {
    for (std::size_t part = 0; part < std::min(row.values.size(), chart.parts.size()); ++part) {
      table.rows.push_back({row.label, chart.parts[part], fmt::format("{}", row.values[part])});
    }
  }
  return table;
}

}  // namespace ratsim
