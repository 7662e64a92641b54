#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/study/studies/detail/study_runner.hpp"
#include "ratsim/study/studies/scale_study.hpp"

namespace ratsim::detail::scale {

struct Resource {
  std::string_view key;
  /// Above the preset's. The last is ample.
  std::array<std::uint32_t, 2> sizes;
};

inline constexpr std::array<Resource, 4> resources = {{{"walker.count", {400, 1600}},
                                                       {"l2.entries", {2048, 8192}},
                                                       {"l2.ports", {4, 16}},
                                                       {"l1.mshrs", {1024, 4096}}}};

/// A resource limits if it costs more than this part of the time.
inline constexpr double tolerance = 0.02;

[[nodiscard]] inline std::string cell(double slowdown) {
  return std::isnan(slowdown) ? "none" : fmt::format("{:.2f}", slowdown);
}

struct Limit {
  /// With only this resource left as it is.
  double slowdown;
  /// The size at which it costs nothing.
  std::uint32_t needed;
};

/// One workload on one pod.
class Case {
 public:
  Case(StudyRunner& runner, std::string_view name, GpuId gpus)
      : runner_(&runner), workload_{.gpus = gpus, .size = 16_MiB} {
    if (name == "paged") {
      workload_.options["layout"] = "paged";
    } else if (name == "private") {
      changes_.emplace_back("isolation.private_entries=true");
    } else if (name == "moe") {
      workload_.name = "moe";
      workload_.size.reset();
      workload_.options = {{"layout", "deepep"},
                           {"phases", "dispatch"},
                           {"layers", "1"},
                           {"experts", std::to_string(std::max(256U, gpus))}};
    }
  }

  /// NaN if that run failed.
  [[nodiscard]] double slowdown(std::vector<std::string> changes = {}) const {
    changes.insert(changes.begin(), changes_.begin(), changes_.end());
    const PointResult* point = runner_->run(workload_, changes);
    return point == nullptr ? std::nan("") : (*point)["slowdown"];
  }

  /// With all resources ample, but for `change`.
  [[nodiscard]] double ample(const std::string& change = {}) const {
    std::vector<std::string> changes;
    changes.reserve(resources.size() + 1);
    for (const Resource& resource : resources) {
      changes.push_back(fmt::format("{}={}", resource.key, resource.sizes.back()));
    }
    changes.insert(changes.end(), change.empty() ? 0 : 1, change);
    return slowdown(changes);
  }

  /// Empty unless this resource limits. These runs are long, so none is made that earlier ones have shown to
  /// be needless.
  [[nodiscard]] std::optional<Limit> limit_of(const Resource& resource) const {
    const auto limits = [&](double slowdown) { return slowdown > ample() * (1 + tolerance); };
    if (!limits(slowdown())) {
      return std::nullopt;
    }
    const double alone = ample(fmt::format("{}={}", resource.key, get(runner_->config(), resource.key)));
    if (!limits(alone)) {
      return std::nullopt;
    }
    const double between = ample(fmt::format("{}={}", resource.key, resource.sizes.front()));
    return Limit{alone, resource.sizes.at(limits(between) ? 1 : 0)};
  }

 private:
  StudyRunner* runner_;
  WorkloadSpec workload_;
  std::vector<std::string> changes_;
};

[[nodiscard]] inline LineChart add_workload(StudyRunner& runner, std::string_view name, GpuId most_gpus,
                                            TextTable& findings, TextTable& limits) {
  LineChart chart{fmt::format("Slowdown: {}", name), {"GPUs", Scale::log}, {"Slowdown"}};
  for (const GpuId gpus : {8U, 64U, 256U, 1024U}) {
    if (gpus > most_gpus) {
      break;
    }
    const Case asked(runner, name, gpus);
    std::vector<std::string>& row = findings.rows.emplace_back();
    row = {std::string(name), std::to_string(gpus)};
    std::size_t line = 0;
    const auto add = [&](const std::string& label, double slowdown) {
      row.push_back(cell(slowdown));
      chart.series.resize(std::max(chart.series.size(), ++line));
      chart.series[line - 1].name = label;
      if (!std::isnan(slowdown)) {
        chart.series[line - 1].points.push_back({static_cast<double>(gpus), slowdown});
      }
    };
    add("as set", asked.slowdown());
    row.push_back(cell(asked.slowdown({"fabric.routing=hash"})));
    row.push_back(cell(asked.slowdown({"fabric.routing=pair"})));
    add("ample", asked.ample());
    std::vector<std::string> needs;
    for (const Resource& resource : resources) {
      if (const std::optional<Limit> limit = asked.limit_of(resource)) {
        needs.push_back(fmt::format("{}={}", resource.key, limit->needed));
        limits.rows.push_back({row[0], row[1], std::string(resource.key), cell(limit->slowdown)});
      }
    }
    row.push_back(needs.empty() ? "nothing" : join(needs));
  }
  return chart;
}

}  // namespace ratsim::detail::scale

namespace ratsim {

RATSIM_INLINE StudyResult scale_study(const StudyOptions& options) {
  if (options.most_gpus < 8) {
    throw InputError("the study scale starts at 8 GPUs");
  }
  return detail::StudyRunner(options).conduct([&](detail::StudyRunner& runner) {
    StudyResult study{.report = Report("What limits a large pod"),
                      .findings = {.columns = {"Workload", "GPUs", "Slowdown", "Hash routing", "Pair routing",
                                               "Ample MMU", "Needs"}}};
    study.caption =
        "Cold slowdowns. An ample MMU has 1,600 walkers, 8,192 L2 entries, 16 L2 ports and 4,096 MSHRs in "
        "each L1.\n"
        "The last column has the settings that come within 2% of it.";
    TextTable limits{.columns = {"Workload", "GPUs", "The one resource that is not ample", "Slowdown"}};
    std::vector<LineChart> charts;
    for (const std::string_view name : {"contiguous", "paged", "private", "moe"}) {
      charts.push_back(detail::scale::add_workload(runner, name, options.most_gpus, study.findings, limits));
    }
    study.report.add_text(
        "Three workloads are a 16 MiB All-to-All: into one buffer, with each source on pages of its own, and "
        "into one buffer with TLB entries that are "
        "private to each source. The fourth is a DeepEP dispatch of DeepSeek-V3, with at least one expert on "
        "each GPU. " +
        study.caption);
    study.report.add(study.findings);
    study.report.add(limits);
    for (const LineChart& chart : charts) {
      study.report.add(chart);
    }
    return study;
  });
}

}  // namespace ratsim
