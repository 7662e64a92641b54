#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "ratsim/io/summary.hpp"
#include "ratsim/sim/presets.hpp"
#include "ratsim/study/studies/detail/study_runner.hpp"
#include "ratsim/study/studies/fabrics_study.hpp"
#include "ratsim/workload/collective_options.hpp"

namespace ratsim::detail::fabrics {

/// Adds two columns to the findings, which have a row for each preset.
[[nodiscard]] inline BarChart add_work(StudyRunner& runner, const std::string& title,
                                       const WorkloadSpec& work, TextTable& findings) {
  BarChart chart{"What translation adds: " + title, "Preset", "Slowdown less 1 (%)", {"added"}, {}, false};
  findings.columns.insert(findings.columns.end(), {title, "Added"});
  for (std::vector<std::string>& row : findings.rows) {
    const std::string name = row.front();
    WorkloadSpec spec = work;
    if (name == "cxl") {
      if (!is_collective(spec.name)) {
        row.insert(row.end(), 2, "none");
        continue;
      }
      spec.options["algorithm"] = "pool";
    }
    const PointResult* point = runner.run(spec, {"preset=" + name});
    if (point == nullptr) {
      row.insert(row.end(), 2, "none");
      continue;
    }
    row.push_back(fmt::format("{:.1f} us", (*point)["ideal_time_ns"] / 1e3));
    row.push_back(fmt::format("{:.2f} us", (*point)["added_ns"] / 1e3));
    chart.rows.push_back({name, {100 * ((*point)["slowdown"] - 1)}});
  }
  return chart;
}

}  // namespace ratsim::detail::fabrics

namespace ratsim {

RATSIM_INLINE StudyResult fabrics_study(const StudyOptions& options) {
  return detail::StudyRunner(options).conduct([](detail::StudyRunner& runner) {
    using detail::fabrics::add_work;
    StudyResult study{.report = Report("The same work on each fabric"), .findings = {.columns = {"Preset"}}};
    study.caption =
        fmt::format("The time with free translation, and what translation adds.\n{}", detail::why_negative);
    TextTable presets{.columns = {"Preset", "Meaning"}};
    for (const Preset& known : all_presets()) {
      if (known.name == "intel-iommu") {
        continue;  // It is one device and its host, and no pod.
      }
      study.findings.rows.push_back({std::string(known.name)});
      presets.rows.push_back({std::string(known.name), std::string(known.meaning)});
    }
    WorkloadSpec dispatch{.name = "moe", .gpus = 16};
    dispatch.options = {{"layout", "deepep"}, {"phases", "dispatch"}, {"layers", "1"}};
    const std::vector<BarChart> charts = {
        add_work(runner, "All-to-All, 16 x 1 MiB", {.name = "alltoall", .gpus = 16, .size = 1_MiB},
                 study.findings),
        add_work(runner, "All-reduce, 8 x 16 MiB", {.name = "allreduce", .gpus = 8, .size = 16_MiB},
                 study.findings),
        add_work(runner, "DeepEP dispatch, 16 GPUs", dispatch, study.findings)};
    study.report.add_text("All runs are cold. On cxl the collectives go through the memory pool. " +
                          study.caption);
    study.report.add(study.findings);
    study.report.add(presets);
    for (const BarChart& chart : charts) {
      study.report.add(chart);
    }
    return study;
  });
}

}  // namespace ratsim
