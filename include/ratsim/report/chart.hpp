#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/report/text_table.hpp"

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
  /// It also reaches these values, so that several charts can share a range.
  std::vector<double> reach{};
};

struct ChartPoint {
  double x = 0;
  double y = 0;
  /// Drawn hollow, and reached by a dashed line.
  bool estimated = false;
  /// No line leads to it, as there is no data between it and the point before.
  bool after_gap = false;
  /// Half the length of its error bar.
  double margin = 0;
};

struct Series {
  std::string name{};
  std::vector<ChartPoint> points{};
  /// Someone else's values: black crosses with no line.
  bool reference = false;
  /// Markers with no line.
  bool scattered = false;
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

/// A value for each pair of categories, as a shade and as a number.
struct HeatMap {
  std::string title{};
  ChartAxis x{};
  ChartAxis y{};
  ChartAxis value{};
  /// One row for each of `y.categories`. A cell that is not finite stays blank.
  std::vector<std::vector<double>> cells{};
};

[[nodiscard]] RATSIM_INLINE TextTable to_table(const HeatMap& chart);

[[nodiscard]] RATSIM_INLINE TextTable to_table(const LineChart& chart);

[[nodiscard]] RATSIM_INLINE TextTable to_table(const BarChart& chart);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/report/chart-inl.hpp"
#endif
