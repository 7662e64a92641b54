#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "ratsim/report/chart.hpp"
#include "ratsim/report/detail/frame.hpp"

namespace ratsim::detail {

/// From near white to dark blue, so that the order survives grey print.
[[nodiscard]] inline std::string shade_of(double place) {
  const auto between = [place](double light, double dark) {
    return std::lround(std::lerp(light, dark, place));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", between(240, 8), between(246, 64), between(252, 129));
}

inline void paint_cell(Canvas& canvas, Spot corner, Spot size, double value, double place) {
  const std::string number = std::abs(value) < 10 ? fmt::format("{:.3f}", value) : short_number(value);
  canvas.box(corner, size, shade_of(place), number);
  if (Canvas::letter * static_cast<double>(number.size()) < size.x) {
    canvas.text({corner.x + size.x / 2, corner.y + size.y / 2 + 4}, number,
                place > 0.55 ? R"(text-anchor="middle" fill="#fff")" : centred);
  }
}

[[nodiscard]] inline std::string paint(const HeatMap& chart) {
  constexpr double pitch = 28;
  constexpr std::size_t longest_label = 24;
  static_cast<void>(to_table(chart));
  std::vector<double> values;
  for (const std::vector<double>& row : chart.cells) {
    values.insert(values.end(), row.begin(), row.end());
  }
  const AxisScale shades(chart.value, values);
  Canvas canvas(chart.title);
  for (const auto& [place, words] : shades.ticks()) {
    const Spot key = canvas.add_to_legend(words);
    canvas.box({key.x - 6, key.y - 6}, {18, 12}, shade_of(place), chart.value.label + " " + words);
  }
  std::size_t label_length = 0;
  for (const std::string& label : chart.y.categories) {
    label_length = std::max(label_length, std::min(label.size(), longest_label));
  }
  const Frame frame{
      .left = 40 + Canvas::letter * static_cast<double>(label_length),
      .top = canvas.below_legend(),
      .bottom = canvas.below_legend() + pitch * std::max(4.0, static_cast<double>(chart.cells.size()))};
  draw_x_axis(canvas, frame, AxisScale(chart.x, {}), chart.x.label);
  canvas.upright_text({18, frame.y(0.5)}, chart.y.label);
  const Spot size{(frame.right - frame.left) / static_cast<double>(chart.x.categories.size()),
                  (frame.bottom - frame.top) / static_cast<double>(chart.cells.size())};
  for (std::size_t row = 0; row < chart.cells.size(); ++row) {
    Spot corner{frame.left, frame.bottom - size.y * static_cast<double>(row + 1)};
    const double baseline = corner.y + size.y / 2 + 4;
    canvas.text({frame.left - 8, baseline}, shortened(chart.y.categories[row], longest_label), flush_right);
    for (const double value : chart.cells[row]) {
      if (shades.shows(value)) {
        paint_cell(canvas, corner, size, value, shades.place(value));
      }
      corner.x += size.x;
    }
  }
  return canvas.finish(frame.canvas_height());
}

}  // namespace ratsim::detail
