#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/report/chart.hpp"
#include "ratsim/report/detail/heat_painter.hpp"
#include "ratsim/report/detail/line_painter.hpp"
#include "ratsim/report/svg.hpp"

namespace ratsim {
namespace detail {

/// Where each part of a row begins and ends.
[[nodiscard]] inline std::vector<std::pair<double, double>> extents(const BarChart& chart,
                                                                    const BarRow& row) {
  if (row.values.size() != chart.parts.size() ||
      !std::ranges::all_of(row.values, [](double value) { return std::isfinite(value); })) {
    throw InputError(fmt::format("the row {} needs a number for each of the chart's {} parts",
                                 quote(row.label), chart.parts.size()));
  }
  std::vector<std::pair<double, double>> parts;
  for (const double value : row.values) {
    const double begin = chart.stacked && !parts.empty() ? parts.back().second : 0;
    parts.emplace_back(begin, begin + value);
  }
  return parts;
}

}  // namespace detail

RATSIM_INLINE std::string to_svg(const LineChart& chart) { return detail::LinePainter(chart).svg(); }

RATSIM_INLINE std::string to_svg(const HeatMap& chart) { return detail::paint(chart); }

RATSIM_INLINE std::string to_svg(const BarChart& chart) {
  using namespace detail;
  constexpr std::size_t longest_label = 48;
  Canvas canvas(chart.title);
  for (std::size_t part = 0; part < chart.parts.size(); ++part) {
    const Spot key = canvas.add_to_legend(chart.parts[part]);
    canvas.box({key.x - 6, key.y - 6}, {18, 12}, colour_of(chart.first_colour + part), chart.parts[part]);
  }
  std::vector<double> ends;
  std::size_t label_length = 0;
  for (const BarRow& row : chart.rows) {
    label_length = std::max(label_length, std::min(row.label.size(), longest_label));
    for (const auto& [begin, end] : extents(chart, row)) {
      ends.push_back(end);
    }
  }
  const AxisScale scale({.scale = Scale::linear_from_zero}, ends);
  const double thickness = chart.stacked ? 18 : 12;
  const double bars = chart.stacked ? 1 : static_cast<double>(chart.parts.size());
  const double rows = std::max(1.0, static_cast<double>(chart.rows.size()));
  const double pitch = std::max(thickness * bars + 8, 70 / rows);
  const Frame frame{.left = 40 + Canvas::letter * static_cast<double>(label_length),
                    .top = canvas.below_legend(),
                    .bottom = canvas.below_legend() + pitch * rows,
                    .right = Canvas::width - (chart.stacked ? 36 : 64)};
  draw_x_axis(canvas, frame, scale, chart.value_label);
  canvas.upright_text({18, frame.y(0.5)}, chart.row_label);
  double middle = frame.top + pitch / 2;
  for (const BarRow& row : chart.rows) {
    canvas.text({frame.left - 8, middle + 4}, shortened(row.label, longest_label), flush_right);
    double top = middle - thickness * bars / 2;
    for (std::size_t part = 0; const auto& [begin, end] : extents(chart, row)) {
      const double left = frame.x(scale.place(std::min(begin, end)));
      const double right = frame.x(scale.place(std::max(begin, end)));
      canvas.box({left, top}, {right - left, thickness}, colour_of(chart.first_colour + part),
                 fmt::format("{}, {}: {:.4g}", row.label, chart.parts[part], row.values[part]));
      if (!chart.stacked) {
        canvas.text({right + 4, top + 9}, short_number(row.values[part]), R"(font-size="10")");
        top += thickness;
      }
      ++part;
    }
    middle += pitch;
  }
  canvas.line({frame.x(scale.place(0)), frame.top}, {frame.x(scale.place(0)), frame.bottom}, frame_colour);
  return canvas.finish(frame.canvas_height());
}

}  // namespace ratsim
