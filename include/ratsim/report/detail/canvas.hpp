#pragma once

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "ratsim/core/detail/strings.hpp"

namespace ratsim::detail {

/// Text that stays text in HTML and SVG, in an element or an attribute.
[[nodiscard]] inline std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      result += c;
    } else {
      result += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return result;
}

/// Cut in the middle, since names often differ only at their ends.
[[nodiscard]] inline std::string shortened(std::string_view text, std::size_t most) {
  if (text.size() <= most) {
    return std::string(text);
  }
  const std::size_t kept = (most - 3) / 2;
  return fmt::format("{}...{}", text.substr(0, kept), text.substr(text.size() - kept));
}

/// Okabe and Ito's colours, which colour-blind readers can tell apart, with grey for their black.
[[nodiscard]] constexpr std::string_view colour_of(std::size_t series) {
  constexpr std::array<std::string_view, 8> colours = {"#0072B2", "#E69F00", "#009E73", "#CC79A7",
                                                       "#56B4E9", "#D55E00", "#666666", "#F0E442"};
  return colours.at(series % colours.size());
}

struct Spot {
  double x;
  double y;
};

enum class Marker : std::uint8_t { circle, square, triangle, diamond, wedge, cross };

/// The shapes repeat after five and the colours after eight, so forty series differ.
[[nodiscard]] constexpr Marker marker_of(std::size_t series) { return static_cast<Marker>(series % 5); }

/// The SVG elements of one chart, in pixels from the top left.
class Canvas {
 public:
  static constexpr double width = 800;
  static constexpr double letter = 7;  // a generous mean, as the font is the reader's

  explicit Canvas(std::string_view title) : title_(title) {
    text({12, 22}, shortened(title, 96), R"(font-size="14" font-weight="bold")");
  }

  void text(Spot at, std::string_view words, std::string_view style = "") {
    body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)"
                         "\n",
                         at.x, at.y, style, escaped(words));
  }

  /// Labels the vertical axis.
  void upright_text(Spot at, std::string_view words) {
    text(at, words,
         fmt::format(R"svg(text-anchor="middle" transform="rotate(-90 {:.1f} {:.1f})")svg", at.x, at.y));
  }

  void path(std::string_view steps, std::string_view colour, std::string_view style = "") {
    body_ += fmt::format(R"(<path d="{}" fill="none" stroke="{}" {}/>)"
                         "\n",
                         steps, colour, style);
  }

  void line(Spot from, Spot to, std::string_view colour, std::string_view style = "") {
    path(fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", from.x, from.y, to.x, to.y), colour, style);
  }

  void box(Spot corner, Spot size, std::string_view colour, std::string_view tip) {
    body_ += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"><title>{}</title></rect>)"
        "\n",
        corner.x, corner.y, size.x, size.y, colour, escaped(tip));
  }

  void marker(Spot at, Marker shape, std::string_view colour, bool hollow, std::string_view tip) {
    constexpr std::array<std::string_view, 6> outlines = {"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
                                                          "m-3-3h6v6h-6z",
                                                          "m0-4l4 7h-8z",
                                                          "m0-4.5l4.5 4.5-4.5 4.5-4.5-4.5z",
                                                          "m0 4l4-7h-8z",
                                                          "m-6-6l12 12m0-12l-12 12"};
    body_ += fmt::format(
        R"(<path d="M{:.1f} {:.1f}{}" fill="{}" stroke="{}" stroke-width="1.6"><title>{}</title></path>)"
        "\n",
        at.x, at.y, outlines.at(static_cast<std::size_t>(shape)), hollow ? "#fff" : colour, colour,
        escaped(tip));
  }

  /// Writes the next name of the legend, and returns the middle of its key.
  Spot add_to_legend(std::string_view name) {
    const std::string shown = shortened(name, 60);
    const double needed = 44 + letter * static_cast<double>(shown.size());
    if (legend_.x + needed > width) {
      legend_ = {12, legend_.y + 18};
    }
    const Spot key{legend_.x + 12, legend_.y};
    text({legend_.x + 30, legend_.y + 4}, shown);
    legend_.x += needed;
    return key;
  }

  [[nodiscard]] double below_legend() const { return legend_.y + 20; }

  [[nodiscard]] std::string finish(double height) const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{0}" height="{1:.0f}" viewBox="0 0 {0} {1:.0f}" )"
        R"(font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#222"><title>{2}</title>)"
        R"(<rect width="100%" height="100%" fill="#fff"/>)"
        "\n{3}</svg>\n",
        width, height, escaped(title_), body_);
  }

 private:
  std::string title_;
  std::string body_;
  Spot legend_{12, 44};
};

}  // namespace ratsim::detail
