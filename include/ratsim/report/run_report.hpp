#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/report/activity.hpp"
#include "ratsim/report/chart.hpp"
#include "ratsim/report/report.hpp"
#include "ratsim/report/words.hpp"
#include "ratsim/sim/results.hpp"

// The reports of one run and of one replay.
namespace ratsim {
namespace detail {

/// Bars from one object of results' JSON, such as `outcomes`.
struct Breakdown {
  BarChart chart;
  std::string field;
  /// Zero for percentages.
  double scale = 0;

  void add(std::string label, const Json& result) {
    BarRow row{.label = std::move(label)};
    double total = 0;
    for (const auto& part : result.at(field).items()) {
      if (row.values.size() == chart.parts.size()) {
        chart.parts.push_back(in_words(part.key()));
      }
      total += row.values.emplace_back(part.value().get<double>());
    }
    for (double& value : row.values) {
      value *= scale == 0 && total > 0 ? 100 / total : scale;
    }
    chart.rows.push_back(std::move(row));
    // Some results have a last part that others lack, such as `l3_hit`.
    for (BarRow& each : chart.rows) {
      each.values.resize(chart.parts.size());
    }
  }
};

[[nodiscard]] RATSIM_INLINE Breakdown round_trips_by(const std::string& rows, std::string_view of = "");

[[nodiscard]] RATSIM_INLINE Breakdown outcomes_by(const std::string& rows, std::string_view of = "");

[[nodiscard]] RATSIM_INLINE Breakdown merges_by(const std::string& rows, std::string_view of = "");

/// `of` ends each title.
RATSIM_INLINE void add_activity(Report& report, const Activity& activity, const Config& config,
                                std::string_view of = "");

/// A paragraph for each.
RATSIM_INLINE void add_lines(Report& page, const std::string& lines);

/// A run's report is this page with the verdict, and then the evidence.
[[nodiscard]] RATSIM_INLINE Report run_page(const RunResult& result, std::string_view name);
RATSIM_INLINE void add_verdict(Report& page, const RunResult& result);
RATSIM_INLINE void add_evidence(Report& page, const RunResult& result, const Activity& activity);

}  // namespace detail

/// `activity` observed the run, and `name` says what was run.
[[nodiscard]] RATSIM_INLINE Report report(const RunResult& result, const Activity& activity,
                                          std::string_view name);

[[nodiscard]] RATSIM_INLINE Report report(const ReplayResult& result, const Activity& activity,
                                          std::string_view name);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/report/run_report-inl.hpp"
#endif
