#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/report/chart.hpp"
#include "ratsim/report/detail/frame.hpp"

namespace ratsim::detail {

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
        const double margin = coordinate == &ChartPoint::y ? point.margin : 0;
        all.insert(all.end(), {point.*coordinate - margin, point.*coordinate + margin});
      }
    }
    return all;
  }

  [[nodiscard]] static bool has_line(const Series& series) { return !series.reference && !series.scattered; }
  [[nodiscard]] static bool has_markers(const Series& series) {
    return series.scattered || series.points.size() <= 40;
  }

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
      if (has_line(series)) {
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
    for (std::size_t from = 0; from + 1 < points.size() && has_line(series);) {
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
      if (point.margin > 0 && y_.shows(point.y - point.margin)) {
        canvas_.path(fmt::format("M{0:.1f} {1:.1f}m-4 0h8m-4 0V{2:.1f}m-4 0h8", spot(point).x,
                                 frame_.y(y_.place(point.y - point.margin)),
                                 frame_.y(y_.place(point.y + point.margin))),
                     colour_of(index), R"(class="interval")");
      }
      mark(spot(point), series, index, point.estimated, fmt::format("{}: {:.4g}", series.name, point.y));
    }
  }

  Canvas canvas_;
  AxisScale x_;
  AxisScale y_;
  Frame frame_{};
};

}  // namespace ratsim::detail
