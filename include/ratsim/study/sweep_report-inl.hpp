#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/io/summary.hpp"
#include "ratsim/report/report.hpp"
#include "ratsim/study/detail/sweep_charts.hpp"
#include "ratsim/study/sweep_report.hpp"
#include "ratsim/study/sweep_table.hpp"

namespace ratsim {
namespace detail {

inline void add_sweep_charts(Report& page, const SweepResult& result) {
  constexpr std::size_t most_charts = 12;
  const SweepCharts charts(result);
  const auto add = [&](std::string_view field, std::string_view name, const ChartAxis& y) {
    page.add_heading(name);
    const std::vector<LineChart> all = charts.of(field, name, y);
    for (std::size_t chart = 0; chart < std::min(all.size(), most_charts); ++chart) {
      page.add(all[chart]);
    }
    if (all.size() > most_charts) {
      page.add_text(fmt::format("{} more combinations are only in the table.", all.size() - most_charts));
    }
  };
  add("slowdown", "Slowdown", {"Time with translation / time without"});
  if (any_hides_cost(result.points)) {
    add("communication.slowdown", "Slowdown of communication alone",
        {"Time with translation / time without"});
  }
  add("added_ns", "Added time", {"Added by translation (ns)", Scale::linear_from_zero});
  if (any_negative(result.points)) {
    page.add_text(std::string(why_negative));
  }
  add("translation_share", "Translation share", {"Fraction of the round trip", Scale::linear_from_zero});
}

}  // namespace detail

RATSIM_INLINE Report report(const SweepResult& result) {
  constexpr std::size_t most_rows = 500;
  const Experiment& base = result.sweep.base;
  std::vector<std::string> keys;
  keys.reserve(result.sweep.axes.size());
  for (const Axis& axis : result.sweep.axes) {
    keys.push_back(axis.key);
  }
  Report page(keys.empty() ? "Sweep of one point" : "Sweep over " + detail::join(keys));
  std::string fixed;
  for (const auto& [key, value] : detail::experiment_cells({.experiment = base})) {
    const bool bookkeeping = key == "point" || key == "status" || key == "size_bytes";
    if (!bookkeeping && !value.empty() && std::ranges::find(keys, key) == keys.end()) {
      fixed += fmt::format(" {}={}", key, value);
    }
  }
  page.add_text(fmt::format("{} of {} points, of which {} failed. All have{}.", result.points.size(),
                            count_points(result.sweep), result.failures(), fixed));
  if (!keys.empty()) {
    detail::add_sweep_charts(page, result);
  }
  page.add_heading("Points");
  TextTable table = detail::brief_table(result);
  if (table.rows.size() > most_rows) {
    table.rows.resize(most_rows);
    page.add_text(fmt::format("The first {} are shown.", most_rows));
  }
  page.add(table);
  page.add_download("Download every point with all its figures and settings (CSV)", "results",
                    to_table(result.points));
  page.add_settings(base.config, keys);
  return page;
}

}  // namespace ratsim
