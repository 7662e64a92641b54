#pragma once

// How many pages a workload has live, and how large an L2 they need.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "ratsim/study/studies/detail/study_runner.hpp"

namespace ratsim::detail::capacity {

struct Case {
  /// What its charts share, and its line in them.
  std::string family;
  std::string name;
  WorkloadSpec workload;
  std::vector<std::string> changes;
};

/// One iteration at each size of the L2.
struct Curve {
  Series added{};
  Series walks{};
  double ideal = 0;

  /// The least size from which on the time is within 1% of that with the largest.
  [[nodiscard]] double needed() const {
    const double best = added.points.back().y;
    auto point = added.points.end() - 1;
    while (point != added.points.begin() && (point - 1)->y - best <= 0.01 * (ideal + best)) {
      --point;
    }
    return point->x;
  }

  [[nodiscard]] double slowdown() const { return 1 + added.points.back().y / std::max(ideal, 1.0); }
};

/// Cold and warm. The sizes rise by `factor` until one holds the pages twice over.
[[nodiscard]] inline std::array<Curve, 2> measure(StudyRunner& runner, const Case& asked,
                                                  std::uint32_t factor) {
  std::array<Curve, 2> curves;
  std::vector<std::string> changes = asked.changes;
  changes.insert(changes.end(), {"iterations=2", ""});
  const std::uint64_t pages = runner.pages(asked.workload, asked.changes);
  for (std::uint64_t entries = 16; entries == 16 || entries / factor < 2 * pages; entries *= factor) {
    changes.back() = fmt::format("l2.entries={}", entries);
    const PointResult* point = runner.run(asked.workload, changes);
    for (std::size_t warm = 0; point != nullptr && warm < curves.size(); ++warm) {
      const Json& iteration = point->result["iterations"][warm];
      Curve& curve = curves.at(warm);
      curve.added.name = curve.walks.name = fmt::format("{}, {}", asked.name, warm > 0 ? "warm" : "cold");
      curve.added.points.push_back({static_cast<double>(entries), iteration["added_ns"]});
      curve.walks.points.push_back({static_cast<double>(entries), iteration["walks"]});
      curve.ideal = iteration["ideal_time_ns"];
    }
  }
  return curves;
}

[[nodiscard]] inline std::string live_pages(const Activity& activity) {
  std::uint64_t most = 0;
  for (const ActivityBin& bin : activity.bins()) {
    most = std::max(most, bin.live_pages);
  }
  return std::to_string(most);
}

inline void add_family(StudyRunner& runner, std::span<const Case> cases, std::uint32_t factor,
                       TextTable& findings, std::vector<LineChart>& charts) {
  const std::string& family = cases.front().family;
  const ChartAxis entries{"L2 entries", Scale::log};
  LineChart added{"Added time: " + family, entries, {"Added time (ns)", Scale::linear_from_zero}};
  LineChart walks{"Walks: " + family, entries, {"Walks in the pod", Scale::linear_from_zero}};
  for (const Case& asked : cases) {
    std::vector<std::string>& row = findings.rows.emplace_back();
    row = {family, asked.name, std::to_string(runner.pages(asked.workload, asked.changes)),
           live_pages(runner.watch(asked.workload, asked.changes))};
    const std::array<Curve, 2> curves = measure(runner, asked, factor);
    const bool known = !curves[0].added.points.empty();
    for (const Curve& curve : curves) {
      row.push_back(known ? fmt::format("{:.2f}x", curve.slowdown()) : "none");
      added.series.push_back(curve.added);
      walks.series.push_back(curve.walks);
    }
    row.push_back(known ? fmt::format("{:.0f}", std::max(curves[0].needed(), curves[1].needed())) : "none");
    const auto found = std::ranges::find(curves[1].walks.points, 0.0, &ChartPoint::y);
    row.push_back(found == curves[1].walks.points.end() ? "never" : fmt::format("{:.0f}", found->x));
  }
  charts.push_back(added);
  charts.push_back(walks);
}

/// Each family has `each` cases, one after another.
inline void add_all(StudyRunner& runner, std::span<const Case> cases, std::size_t each, std::uint32_t factor,
                    StudyResult& study) {
  study.findings.columns.insert(
      study.findings.columns.end(),
      {"Pages", "Live pages", "Cold slowdown", "Warm slowdown", "L2 needed", "L2 for no walks"});
  study.caption =
      "Pages are those of the busiest GPU. Slowdowns are with an ample L2, and the entries needed come "
      "within "
      "1% of that time.";
  std::vector<LineChart> charts;
  for (; !cases.empty(); cases = cases.subspan(each)) {
    add_family(runner, cases.first(each), factor, study.findings, charts);
  }
  study.report.add_text(study.caption);
  study.report.add(study.findings);
  for (const LineChart& chart : charts) {
    study.report.add(chart);
  }
}

[[nodiscard]] inline std::string label_of(const std::string& file) {
  return printable(std::filesystem::path(file).stem().string());
}

}  // namespace ratsim::detail::capacity
