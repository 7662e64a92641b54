#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/report/chart.hpp"
#include "ratsim/report/detail/axis_scale.hpp"
#include "ratsim/report/detail/canvas.hpp"
#include "ratsim/report/svg.hpp"

namespace ratsim {
namespace detail {

inline constexpr std::string_view grid_colour = "#e2e2e2";

inline constexpr std::string_view frame_colour = "#444";

inline constexpr std::string_view centred = R"(text-anchor="middle")";

inline constexpr std::string_view flush_right = R"(text-anchor="end")";

inline constexpr std::array<std::string_view, 2> line_styles = {R"(stroke-width="2" stroke-linejoin="round")",
                                                                R"(stroke-width="2" stroke-dasharray="5 4")"};

/// The part of the canvas that holds data.
struct Frame {
  double left;
  double top;
  double bottom;
  double right = Canvas::width - 36;

  [[nodiscard]] double x(double place) const { return left + place * (right - left); }
  [[nodiscard]] double y(double place) const { return bottom - place * (bottom - top); }
  [[nodiscard]] double canvas_height() const { return bottom + 50; }
};

inline void draw_x_axis(Canvas& canvas, const Frame& frame, const AxisScale& scale, std::string_view label) {
  const auto room =
      static_cast<std::size_t>((frame.right - frame.left) / Canvas::letter) / scale.ticks().size();
  for (const auto& [place, words] : scale.ticks()) {
    canvas.line({frame.x(place), frame.top}, {frame.x(place), frame.bottom + 4}, grid_colour);
    canvas.text({frame.x(place), frame.bottom + 18}, shortened(words, std::max<std::size_t>(room, 9)),
                centred);
  }
  canvas.line({frame.left, frame.bottom}, {frame.right, frame.bottom}, frame_colour);
  canvas.text({frame.x(0.5), frame.bottom + 40}, label, centred);
}

inline void draw_y_axis(Canvas& canvas, const Frame& frame, const AxisScale& scale, std::string_view label) {
  for (const auto& [place, words] : scale.ticks()) {
    canvas.line({frame.left - 4, frame.y(place)}, {frame.right, frame.y(place)}, grid_colour);
    canvas.text({frame.left - 8, frame.y(place) + 4}, words, flush_right);
  }
  canvas.line({frame.left, frame.top}, {frame.left, frame.bottom}, frame_colour);
  canvas.upright_text({18, frame.y(0.5)}, label);
}

class LinePainter {
 public:
  explicit LinePainter(const LineChart& chart)
      : canvas_(chart.title),
        x_(chart.x, values(chart, &ChartPoint::x)),
        y_(chart.y, values(chart, &ChartPoint::y)) {
    draw_legend(chart);
    std::size_t longest = 7;
    for (const AxisScale::Tick& tick : y_.ticks()) {
      longest = std::max(longest, tick.label.size());
    }
    frame_ = {.left = 40 + Canvas::letter * static_cast<double>(longest),
              .top = canvas_.below_legend(),
              .bottom = canvas_.below_legend() + 280};
    draw_y_axis(canvas_, frame_, y_, chart.y.label);
    draw_x_axis(canvas_, frame_, x_, chart.x.label);
    for (std::size_t index = 0; index < chart.series.size(); ++index) {
      draw_series(chart.series[index], index);
    }
  }

  [[nodiscard]] std::string svg() const { return canvas_.finish(frame_.canvas_height()); }

 private:
  [[nodiscard]] static std::vector<double> values(const LineChart& chart, double ChartPoint::* coordinate) {
    std::vector<double> all;
    for (const Series& series : chart.series) {
      for (const ChartPoint& point : series.points) {
        all.push_back(point.*coordinate);
      }
    }
    return all;
  }

  [[nodiscard]] static bool has_markers(const Series& series) { return series.points.size() <= 40; }

  void mark(Spot at, const Series& series, std::size_t index, bool hollow, std::string_view tip) {
    if (series.reference) {
      canvas_.marker(at, Marker::cross, "#000", false, tip);
    } else if (has_markers(series)) {
      canvas_.marker(at, marker_of(index), colour_of(index), hollow, tip);
    }
  }

  void draw_legend(const LineChart& chart) {
    bool estimates = false;
    for (std::size_t index = 0; index < chart.series.size(); ++index) {
      const Series& series = chart.series[index];
      const Spot key = canvas_.add_to_legend(series.name);
      if (!series.reference) {
        canvas_.line({key.x - 12, key.y}, {key.x + 12, key.y}, colour_of(index), line_styles[0]);
      }
      mark(key, series, index, false, series.name);
      estimates = estimates || std::ranges::any_of(series.points, &ChartPoint::estimated);
    }
    if (estimates) {
      const Spot key = canvas_.add_to_legend("estimated");
      canvas_.line({key.x - 12, key.y}, {key.x + 12, key.y}, frame_colour, line_styles[1]);
      canvas_.marker(key, Marker::circle, frame_colour, true, "estimated, not simulated");
    }
  }

  void draw_series(const Series& series, std::size_t index) {
    std::vector<ChartPoint> points = series.points;
    std::erase_if(points,
                  [this](const ChartPoint& point) { return !x_.shows(point.x) || !y_.shows(point.y); });
    const auto spot = [this](const ChartPoint& point) {
      return Spot{frame_.x(x_.place(point.x)), frame_.y(y_.place(point.y))};
    };
    for (std::size_t from = 0; from + 1 < points.size() && !series.reference;) {
      const auto dashed = [&](std::size_t at) { return points[at].estimated || points[at + 1].estimated; };
      const bool style = dashed(from);
      std::string steps = fmt::format("M{:.1f} {:.1f}", spot(points[from]).x, spot(points[from]).y);
      for (; from + 1 < points.size() && dashed(from) == style; ++from) {
        const ChartPoint& next = points[from + 1];
        steps += fmt::format("{}{:.1f} {:.1f}", next.after_gap ? 'M' : 'L', spot(next).x, spot(next).y);
        // A point with a gap on both sides would otherwise not show.
        steps += next.after_gap ? "m-1 0h2m-1 0" : "";
      }
      canvas_.path(steps, colour_of(index), line_styles.at(style ? 1 : 0));
    }
    for (const ChartPoint& point : points) {
      mark(spot(point), series, index, point.estimated, fmt::format("{}: {:.4g}", series.name, point.y));
    }
  }

  Canvas canvas_;
  AxisScale x_;
  AxisScale y_;
  Frame frame_{};
};

[[nodiscard]] inline std::string short_number(double value) {
  if (std::abs(value) >= 100) {
    return grouped(fmt::format("{:.0f}", value));
  }
  return fmt::format("{:.3g}", std::round(value * 1000) / 1000 + 0.0);
}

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
