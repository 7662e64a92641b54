#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/io/summary.hpp"
#include "ratsim/report/report.hpp"
#include "ratsim/report/run_report.hpp"
#include "ratsim/report/words.hpp"
#include "ratsim/study/detail/sweep_charts.hpp"
#include "ratsim/study/sweep_report.hpp"
#include "ratsim/study/sweep_table.hpp"

namespace ratsim {
namespace detail {

template <Chart Kind>
void add_some(Report& page, const std::vector<Kind>& charts) {
  constexpr std::size_t most = 12;
  for (const Kind& chart : std::span(charts).first(std::min(charts.size(), most))) {
    page.add(chart);
  }
  if (charts.size() > most) {
    page.add_text(fmt::format("{} more combinations are only in the table.", charts.size() - most));
  }
}

[[nodiscard]] inline std::vector<Figure> figures_of(const SweepResult& result, const ChartChoice& choice) {
  const ChartAxis ratio{"Time with translation / time without"};
  const std::vector<Figure> usual = {
      {"slowdown", "Slowdown", ratio},
      {"communication.slowdown", "Slowdown of communication alone", ratio},
      {"tokens_per_second", "Tokens a second", {"Tokens a second", Scale::linear_from_zero}},
      {"added_ns", "Added time", {"Added by translation (ns)", Scale::linear_from_zero}},
      {"translation_share", "Translation share", {"Fraction of the round trip", Scale::linear_from_zero}}};
  std::vector<Figure> figures;
  for (const std::string& field : choice.y) {
    const auto known = std::ranges::find(usual, field, &Figure::field);
    const std::string words = capitalised(in_words(field));
    figures.push_back(known != usual.end() ? *known : Figure{field, words, {words, Scale::linear_from_zero}});
  }
  if (choice.y.empty()) {
    std::ranges::copy_if(usual, std::back_inserter(figures), [&](const Figure& figure) {
      return figure.field == "communication.slowdown"
                 ? any_hides_cost(result.points)
                 : figure.field != "tokens_per_second" || any_has(result, figure.field);
    });
  }
  return figures;
}

inline void add_sweep_charts(Report& page, const SweepResult& result, const ChartChoice& choice) {
  const SweepCharts charts(result, choice);
  for (bool first = true; const Figure& figure : figures_of(result, choice)) {
    page.add_heading(figure.name);
    if (!choice.y.empty() && !any_has(result, figure.field)) {
      page.add_text(
          fmt::format("No point has the number {}. The columns of the CSV below are those that there are.",
                      quote(figure.field)));
      continue;
    }
    add_some(page, charts.lines(figure));
    if (std::exchange(first, !choice.y.empty())) {
      add_some(page, charts.heat_maps(figure));
    }
  }
}

}  // namespace detail

RATSIM_INLINE void check_choice(const ChartChoice& choice, const Sweep& sweep) {
  for (const std::string& key : {choice.x, choice.series}) {
    if (!key.empty() && std::ranges::count(sweep.axes, key, &Axis::key) == 0) {
      throw InputError(
          fmt::format("a chart cannot show {}, which the sweep does not vary", detail::quote(key)));
    }
  }
  if (!choice.x.empty() && choice.x == choice.series) {
    throw InputError(fmt::format("{} cannot be both a chart's x and its series", choice.x));
  }
}

RATSIM_INLINE Report report(const SweepResult& result, const ChartChoice& choice) {
  check_choice(choice, result.sweep);
  constexpr std::size_t most_rows = 500;
  const Experiment& base = result.sweep.base;
  std::vector<std::string> keys;
  keys.reserve(result.sweep.axes.size());
  for (const Axis& axis : result.sweep.axes) {
    keys.push_back(axis.key);
  }
  std::vector<std::string> words(keys.size());
  std::ranges::transform(keys, words.begin(), detail::in_words);
  Report page(keys.empty() ? "Sweep of one point" : "Sweep over " + detail::join(words));
  std::string fixed;
  for (const auto& [key, value] : detail::common_cells(result.sweep)) {
    fixed += fmt::format(" {}={}", key, value);
  }
  page.add_text(fmt::format("{} of {} points, of which {} failed. All have{}.", result.points.size(),
                            count_points(result.sweep), result.failures(), fixed));
  detail::add_lines(page, detail::cautions(result.points));
  if (!keys.empty()) {
    detail::add_sweep_charts(page, result, choice);
  }
  page.add_heading("Points");
  TextTable table = detail::brief_table(result);
  std::ranges::copy(words, table.columns.begin());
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
