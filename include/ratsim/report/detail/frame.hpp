#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>

#include "ratsim/report/detail/axis_scale.hpp"
#include "ratsim/report/detail/canvas.hpp"

namespace ratsim::detail {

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

[[nodiscard]] inline std::string short_number(double value) {
  if (std::abs(value) >= 100) {
    return grouped(fmt::format("{:.0f}", value));
  }
  return fmt::format("{:.3g}", std::round(value * 1000) / 1000 + 0.0);
}

}  // namespace ratsim::detail
