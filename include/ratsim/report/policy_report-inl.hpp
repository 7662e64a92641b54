#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/analytic/policy_comparison.hpp"
#include "ratsim/io/config_json.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/report/policy_report.hpp"
#include "ratsim/report/report.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline TextTable brief_table(const PolicyComparison& comparison) {
  TextTable table{.columns = {"entries", "policy", "misses", "ratio", "above Belady", "compulsory",
                              "capacity", "conflict", "bits"}};
  for (const PolicyResult& result : comparison.results) {
    table.rows.push_back({std::to_string(result.entries), result.policy, grouped(result.misses()),
                          fmt::format("{:.2f}%", 100 * ratio(result.misses(), result.accesses)),
                          grouped(result.above_belady), grouped(result.compulsory), grouped(result.capacity),
                          grouped(result.conflict),
                          result.storage_bits ? grouped(*result.storage_bits) : "-"});
  }
  return table;
}

[[nodiscard]] inline std::string headline(const PolicyComparison& comparison) {
  return fmt::format("{} accesses to {} table{}", grouped(comparison.lru_curve.accesses()), comparison.tables,
                     comparison.tables == 1 ? "" : "s");
}

/// Every size up to 200, and then steps of half a percent.
[[nodiscard]] inline LineChart curve_chart(const PolicyComparison& comparison) {
  const MissCurve& curve = comparison.lru_curve;
  const auto percent = [&](std::uint64_t misses) { return 100 * ratio(misses, curve.accesses()); };
  LineChart chart{"Miss ratio against size",
                  {"Entries", Scale::log},
                  {"Misses (% of accesses)", Scale::linear_from_zero},
                  {{"fully associative LRU"}, {"Belady's bound", {}, true}}};
  std::size_t largest = 2 * curve.by_entries.size();
  for (const PolicyResult& result : comparison.results) {
    largest = std::max<std::size_t>(largest, result.entries);
    if (result.policy == "belady") {
      chart.series[1].points.push_back({static_cast<double>(result.entries), percent(result.misses())});
    }
  }
  for (std::size_t entries = 1; entries <= largest; entries += 1 + entries / 200) {
    chart.series[0].points.push_back({static_cast<double>(entries), percent(curve.misses(entries))});
  }
  return chart;
}

}  // namespace detail

RATSIM_INLINE Json to_json(const PolicyComparison& comparison) {
  Json json = {
      {"schema_version", result_schema_version}, {"tables", comparison.tables}, {"results", Json::array()}};
  for (const PolicyResult& result : comparison.results) {
    json["results"].push_back({{"policy", result.policy},
                               {"entries", result.entries},
                               {"ways", result.ways},
                               {"accesses", result.accesses},
                               {"misses", result.misses()},
                               {"above_belady", result.above_belady},
                               {"compulsory", result.compulsory},
                               {"capacity", result.capacity},
                               {"conflict", result.conflict},
                               {"storage_bits", result.storage_bits ? Json(*result.storage_bits) : Json()}});
  }
  const std::vector<std::uint64_t>& curve = comparison.lru_curve.by_entries;
  for (std::size_t entries = 0; entries < curve.size(); ++entries) {
    if (entries == 0 || curve[entries] != curve[entries - 1]) {
      json["lru_curve"].push_back({{"entries", entries}, {"misses", curve[entries]}});
    }
  }
  json["config"] = to_json(comparison.config);
  return json;
}

RATSIM_INLINE std::string summary(const PolicyComparison& comparison) {
  return detail::headline(comparison) + "\n\n" + to_text(detail::brief_table(comparison));
}

RATSIM_INLINE Report report(const PolicyComparison& comparison, std::string_view name) {
  Report page(fmt::format("Replacement policies on {}", name));
  page.add_text(detail::headline(comparison) + ", with no timing.");
  page.add(detail::curve_chart(comparison));
  std::vector<BarChart> charts;
  for (std::uint32_t entries = 0; const PolicyResult& result : comparison.results) {
    if (std::exchange(entries, result.entries) != result.entries) {
      charts.push_back({fmt::format("Misses with {} entries in {} ways", result.entries, result.ways),
                        "Policy",
                        "Misses",
                        {"compulsory", "capacity", "conflict"}});
    }
    charts.back().rows.push_back(
        {result.policy,
         {static_cast<double>(result.compulsory), static_cast<double>(result.capacity),
          static_cast<double>(result.conflict)}});
  }
  for (const BarChart& chart : charts) {
    page.add(chart);
  }
  page.add(detail::brief_table(comparison));
  for (const std::string& note : comparison.notes) {
    page.add_text("A policy is " + note + ".");
  }
  page.add_settings(comparison.config);
  return page;
}

}  // namespace ratsim
