#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/study/studies/detail/measured_collectives.hpp"
#include "ratsim/study/studies/detail/measured_iommu.hpp"
#include "ratsim/study/studies/hardware_study.hpp"
#include "ratsim/study/sweep_table.hpp"

namespace ratsim {
namespace detail::hardware {

[[nodiscard]] inline TextTable findings_of(const std::vector<Compared>& points) {
  std::vector<std::string> sets;
  for (const Compared& point : points) {
    if (std::ranges::count(sets, point.data) == 0) {
      sets.push_back(point.data);
    }
  }
  TextTable table{.columns = {"Data", "Role", "Points", "Median error", "90th percentile", "Worst"}};
  for (const std::string& data : sets) {
    for (const bool fitted : {true, false}) {
      std::vector<double> errors;
      for (const Compared& point : points) {
        if (point.data == data && point.fitted == fitted) {
          errors.push_back(point.simulated / point.measured - 1);
        }
      }
      if (!errors.empty()) {
        std::vector<std::string>& row = table.rows.emplace_back(cells_of(spread_of(errors)));
        row.insert(row.begin(), {data, fitted ? "fitted" : "held out"});
      }
    }
  }
  return table;
}

}  // namespace detail::hardware

RATSIM_INLINE StudyResult hardware_study(const StudyOptions& options) {
  using namespace detail::hardware;
  if (options.inputs.size() != 1) {
    throw InputError(
        "the study hardware needs --input FOLDER, with the files that docs/measurements.md lists");
  }
  Comparisons all{&options, options.inputs.front()};
  add_sweep(all, "gb200", "GB200", false);
  add_sweep(all, "b200", "B200", true);
  add_sweep(all, "h100", "H100", true);
  add_small_and_large(all);
  add_moe(all);
  add_iommu(all);

  StudyResult study{.report = Report("Simulated beside measured"), .findings = findings_of(all.points)};
  study.caption = "An error is the simulated value over the measured one, less 1.";
  for (const Compared& point : all.points) {
    const std::string quantity(point.quantity);
    study.points.push_back({study.points.size(), point.experiment,
                            Json{{"data", point.data},
                                 {"fitted", point.fitted},
                                 {quantity, point.simulated},
                                 {"measured_" + quantity, point.measured}}});
  }
  for (const Predicted& point : all.predictions) {
    study.points.push_back({study.points.size(), point.experiment,
                            Json{{"data", point.data}, {std::string(point.quantity), point.simulated}}});
  }
  study.report.add_text(
      study.caption +
      " The collectives check the fabric and NCCL's model, since they are warm. The IOMMU checks the "
      "form of the MMU's model, and is no measurement of a Link MMU.");
  if (options.simulate_up_to) {
    study.report.add_text(
        fmt::format("Collectives above {} are simulated with larger requests on the same links.",
                    to_string(*options.simulate_up_to)));
  }
  study.report.add(study.findings);
  for (const LineChart& chart : all.charts) {
    study.report.add(chart);
  }
  study.report.add_download(fmt::format("Download all {} points (CSV)", study.points.size()), "points",
                            to_table(study.points));
  return study;
}

}  // namespace ratsim
