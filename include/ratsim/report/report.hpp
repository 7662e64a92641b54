#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/report/detail/canvas.hpp"
#include "ratsim/report/svg.hpp"
#include "ratsim/sim/presets.hpp"
#include "ratsim/version.hpp"

namespace ratsim {

template <class T>
concept Chart = std::same_as<T, LineChart> || std::same_as<T, BarChart> || std::same_as<T, HeatMap>;

namespace detail {

inline constexpr std::string_view report_style = R"(
body { font: 15px/1.5 Helvetica, Arial, sans-serif; color: #222; background: #fff; max-width: 800px;
       margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h1 { font-size: 1.6em; } h2 { font-size: 1.2em; margin-top: 2em; border-bottom: 1px solid #ccc; }
figure { margin: 1.2em 0; } svg { max-width: 100%; height: auto; }
figcaption, footer { font-size: 13px; color: #555; } figcaption { text-align: right; } footer { margin-top: 3em; }
a { color: #0072B2; } .table { overflow-x: auto; margin: 1em 0; }
table { border-collapse: collapse; font-size: 13px; overflow-wrap: normal; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: 3px 14px 3px 0; border-bottom: 1px solid #e2e2e2; }
)";

[[nodiscard]] inline std::string data_url(std::string_view type, std::string_view content) {
  std::string url = fmt::format("data:{};charset=utf-8,", type);
  for (const char c : content) {
    if (is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '.' || c == '-' || c == '=') {
      url += c;
    } else {
      url += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return url;
}

[[nodiscard]] inline std::string file_stem(std::string_view title) {
  std::string words = lower_case(title.substr(0, 80));
  std::ranges::replace_if(words, [](char c) { return !is_digit(c) && (c < 'a' || c > 'z'); }, ' ');
  return join(split(words, " "), "-");
}

}  // namespace detail

/// One page that needs no network and runs no script. Everything that it is given stays text.
class Report {
 public:
  explicit Report(std::string title) : title_(std::move(title)) {}

  void add_heading(std::string_view text) { body_ += fmt::format("<h2>{}</h2>\n", detail::escaped(text)); }
  void add_text(std::string_view text) { body_ += fmt::format("<p>{}</p>\n", detail::escaped(text)); }

  /// With links to its data and to itself as a file.
  template <Chart Kind>
  void add(const Kind& chart) {
    const std::string svg = to_svg(chart);
    const std::string stem = fmt::format("{:02}-{}", ++charts_, detail::file_stem(chart.title));
    body_ += fmt::format("<figure>{}<figcaption>Download {} or {}</figcaption></figure>\n", svg,
                         link("the data (CSV)", stem + ".csv", "text/csv", to_csv(to_table(chart))),
                         link("the chart (SVG)", stem + ".svg", "image/svg+xml", svg));
  }

  void add(const TextTable& table) {
    body_ += "<div class=\"table\"><table>\n";
    add_row(table.columns, "th");
    for (const std::vector<std::string>& row : table.rows) {
      add_row(row, "td");
    }
    body_ += "</table></div>\n";
  }

  /// A link that saves the table as `stem`.csv.
  void add_download(std::string_view text, std::string_view stem, const TextTable& table) {
    body_ +=
        fmt::format("<p>{}</p>\n", link(text, detail::file_stem(stem) + ".csv", "text/csv", to_csv(table)));
  }

  /// `varied` names the settings that `config` does not speak for.
  void add_settings(const Config& config, const std::vector<std::string>& varied = {}) {
    add_heading("Settings");
    const Preset base = nearest_preset(config);
    add_text(fmt::format("Sources are those of the nearest preset, {}.", base.name));
    TextTable table{.columns = {"Key", "Value", "Source", "Meaning"}};
    for (const SourcedSetting& setting : sources_of(config, base)) {
      const bool differs = std::ranges::find(varied, setting.info.key) != varied.end();
      table.rows.push_back({std::string(setting.info.key), differs ? "varied" : setting.value,
                            std::string(to_string(differs ? Origin::changed : setting.origin)),
                            std::string(setting.info.meaning)});
    }
    add(table);
  }

  [[nodiscard]] std::string html() const {
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head><body>
<h1>{0}</h1>
{2}<footer>ratsim {3}</footer></body></html>
)",
                       detail::escaped(title_), detail::report_style, body_, version);
  }

 private:
  [[nodiscard]] static std::string link(std::string_view text, std::string_view name, std::string_view type,
                                        std::string_view content) {
    return fmt::format(R"(<a download="{}" href="{}">{}</a>)", name, detail::data_url(type, content),
                       detail::escaped(text));
  }

  void add_row(const std::vector<std::string>& cells, std::string_view tag) {
    body_ += "<tr>";
    for (const std::string& cell : cells) {
      body_ += fmt::format("<{0}>{1}</{0}>", tag, detail::escaped(cell));
    }
    body_ += "</tr>\n";
  }

  std::string title_;
  std::string body_;
  std::size_t charts_ = 0;
};

}  // namespace ratsim
