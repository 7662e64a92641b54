#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/io/result_json.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/report/run_report.hpp"
#include "ratsim/report/words.hpp"
#include "ratsim/study/search_report.hpp"
#include "ratsim/study/sweep_json.hpp"
#include "ratsim/study/sweep_table.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline Json design_json(const SearchResult& result, const Design& design) {
  Json json;
  for (std::size_t at = 0; at < result.keys.size(); ++at) {
    json["settings"][result.keys[at]] = design.values[at];
  }
  json.update({{"cost", to_json(design.cost)},
               {"slowdown", design.slowdown.mean},
               {"slowdown_interval", {design.slowdown.low(), design.slowdown.high()}},
               {"seeds", design.seeds},
               {"meets", design.meets},
               {"on_front", design.on_front}});
  return json;
}

[[nodiscard]] inline std::string cost_text(const Design& design, CostMeasure measure) {
  const Cost& cost = design.cost;
  return std::array{fmt::format("{:.3f} mm2", cost.area_mm2), grouped(cost.storage_bits) + " bits",
                    fmt::format("{:.1f} pJ", cost.energy_pj)}
      .at(static_cast<std::size_t>(measure));
}

[[nodiscard]] inline TextTable front_table(const SearchResult& result) {
  TextTable table{.columns = result.keys};
  table.columns.insert(table.columns.end(), {"cost", "slowdown", "meets"});
  for (const Design& design : result.designs) {
    if (design.on_front || design == result.cheapest) {
      std::vector<std::string>& row = table.rows.emplace_back(design.values);
      row.insert(row.end(), {cost_text(design, result.search.minimise), as_slowdown(design.slowdown),
                             design.meets ? "yes" : "no"});
    }
  }
  return table;
}

[[nodiscard]] inline std::string search_lines(const SearchResult& result) {
  const Search& search = result.search;
  std::string text = fmt::format("No design stays within {}x\n", search.max_slowdown);
  if (const std::optional<Design>& best = result.cheapest) {
    std::vector<std::string> settings(result.keys.size());
    std::ranges::transform(
        result.keys, best->values, settings.begin(),
        [](const std::string& key, const std::string& value) { return key + "=" + value; });
    text = fmt::format("The cheapest design within {}x: {}\nIt takes {} and {}, and its slowdown is {}\n",
                       search.max_slowdown, join(settings, " "), cost_text(*best, CostMeasure::area),
                       cost_text(*best, CostMeasure::storage_bits), as_slowdown(best->slowdown));
  }
  text += fmt::format("{} of {} designs were tried, in {} runs of the {} that a sweep would take\n",
                      grouped(result.designs.size()), grouped(result.grid_designs), grouped(result.runs),
                      grouped(result.grid_runs));
  if (const std::uint32_t seeds = search.sweep.base.seeds; seeds > 1) {
    const bool random =
        std::ranges::any_of(result.designs, [](const Design& design) { return design.slowdown.margin > 0; });
    text += random ? fmt::format("Slowdowns are means over {} seeds, with 95% intervals\n", seeds)
                   : std::string(nothing_random);
  }
  return text;
}

/// The added time is logarithmic, as the worst design may add a hundred times as much as the best.
[[nodiscard]] inline LineChart pareto_chart(const SearchResult& result) {
  constexpr std::array<std::string_view, 3> labels = {"Area of one Link MMU (mm\u00b2)",
                                                      "Storage of one Link MMU (bits)",
                                                      "Energy of a request that walks (pJ)"};
  const CostMeasure measure = result.search.minimise;
  const auto point_of = [measure](const Design& design) {
    return ChartPoint{.x = amount_of(design.cost, measure),
                      .y = std::max(0.01, 100 * (design.slowdown.mean - 1)),
                      .margin = design.on_front ? 100 * design.slowdown.margin : 0};
  };
  Series others{.name = "other designs tried", .scattered = true};
  Series front{"Pareto front"};
  for (const Design& design : result.designs) {
    (design.on_front ? front : others).points.push_back(point_of(design));
  }
  LineChart chart{"Slowdown against cost",
                  {std::string(labels.at(static_cast<std::size_t>(measure)))},
                  {"Time added by translation (%)", Scale::log},
                  {others, front}};
  if (!result.designs.empty()) {
    const double bound = 100 * (result.search.max_slowdown - 1);
    chart.x.scale = point_of(result.designs.back()).x > 10 * point_of(result.designs.front()).x
                        ? Scale::log
                        : Scale::linear;
    chart.series.push_back(
        {"the bound",
         {{point_of(result.designs.front()).x, bound}, {point_of(result.designs.back()).x, bound}}});
  }
  if (result.cheapest) {
    chart.series.push_back({"the cheapest within it", {point_of(*result.cheapest)}, true});
  }
  return chart;
}

}  // namespace detail

RATSIM_INLINE Json to_json(const SearchResult& result) {
  Json json = {{"schema_version", sweep_schema_version},
               {"max_slowdown", result.search.max_slowdown},
               {"minimise", to_string(result.search.minimise)},
               {"grid_designs", result.grid_designs},
               {"grid_runs", result.grid_runs},
               {"runs", result.runs},
               {"cheapest", nullptr},
               {"front", Json::array()},
               {"designs", Json::array()}};
  if (result.cheapest) {
    json["cheapest"] = detail::design_json(result, *result.cheapest);
    json["cheapest"]["config"] = to_json(result.cheapest->config);
  }
  for (const Design& design : result.designs) {
    json["designs"].push_back(detail::design_json(result, design));
    if (design.on_front) {
      json["front"].push_back(detail::design_json(result, design));
    }
  }
  return json;
}

RATSIM_INLINE TextTable to_table(const SearchResult& result) {
  TextTable table{.columns = result.keys};
  table.columns.insert(table.columns.end(),
                       {"cost.storage_bits", "cost.area_mm2", "cost.energy_pj", "slowdown",
                        "slowdown_interval.low", "slowdown_interval.high", "seeds", "meets", "on_front"});
  for (const Design& design : result.designs) {
    std::vector<std::string>& row = table.rows.emplace_back(design.values);
    for (const Json& cell :
         Json{design.cost.storage_bits, design.cost.area_mm2, design.cost.energy_pj, design.slowdown.mean,
              design.slowdown.low(), design.slowdown.high(), design.seeds, design.meets, design.on_front}) {
      row.push_back(detail::text_of(cell));
    }
  }
  return table;
}

RATSIM_INLINE std::string to_csv(const SearchResult& result) { return to_csv(to_table(result)); }

RATSIM_INLINE std::string summary(const SearchResult& result) {
  return detail::search_lines(result) + "\nPareto front of those tried\n" +
         to_text(detail::front_table(result));
}

RATSIM_INLINE Report report(const SearchResult& result) {
  const Sweep& sweep = result.search.sweep;
  const bool several = std::ranges::count(sweep.axes, "workload", &Axis::key) > 0;
  Report page("The cheapest Link MMU for " + (several ? "several workloads" : sweep.base.workload.name));
  detail::add_lines(page, detail::search_lines(result));
  page.add_heading("Pareto front of those tried");
  page.add(detail::pareto_chart(result));
  page.add_text(
      "A design joins the front only if its interval lies wholly below those of the cheaper ones on it. Less "
      "than "
      "0.01% is drawn as that.");
  TextTable front = detail::front_table(result);
  std::ranges::transform(front.columns, front.columns.begin(),
                         [](const std::string& key) { return detail::capitalised(detail::in_words(key)); });
  page.add(front);
  page.add_download("Download every design that was tried (CSV)", "designs", to_table(result));
  page.add_heading("What was asked");
  TextTable asked{.columns = {"Key", "Values"}};
  for (const auto& [key, value] : detail::common_cells(sweep)) {
    asked.rows.push_back({key, value});
  }
  for (const Axis& axis : sweep.axes) {
    asked.rows.push_back({axis.key, detail::join(axis.values)});
  }
  page.add(asked);
  page.add_settings(result.cheapest ? result.cheapest->config : sweep.base.config,
                    result.cheapest ? std::vector<std::string>() : result.keys);
  return page;
}

}  // namespace ratsim
