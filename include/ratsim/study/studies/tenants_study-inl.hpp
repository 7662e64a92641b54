#pragma once

#include <fmt/format.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/study/studies/detail/study_runner.hpp"
#include "ratsim/study/studies/tenants_study.hpp"
#include "ratsim/workload/jobs.hpp"
#include "ratsim/workload/moe.hpp"
#include "ratsim/workload/random_access.hpp"

namespace ratsim::detail::tenants {

inline constexpr GpuId gpus = 8;

inline constexpr std::array<std::string_view, 4> neighbours = {"none", "scattered, other GPUs", "scattered",
                                                               "dense"};

inline constexpr std::array<std::pair<std::string_view, std::string_view>, 4> protections = {{
    {"shared", ""},
    {"partitioned", "isolation.way_partitions=2 isolation.walker_partitions=2"},
    {"checked", "isolation.check=true isolation.grants=0x0:64GiB:rwa:all,0x0:64GiB:rwa:all:1"},
    {"private",
     "isolation.check=true isolation.grants=0x0:64GiB:rwa:all,0x0:64GiB:rwa:all:1 "
     "isolation.private_entries=true"},
}};

/// The spec's name is that of the neighbour.
[[nodiscard]] inline Workload with_neighbour(const WorkloadSpec& spec, const Config& config) {
  Moe victim;
  victim.gpus = gpus;
  victim.layers = 4;
  victim.layout = MoeLayout::deepep;
  victim.phases = MoePhases::dispatch;
  victim.compute = 0_us;
  std::vector<Job> jobs;
  jobs.push_back({"victim", moe(victim, config)});
  if (spec.name == "dense") {
    jobs.push_back({"neighbour", alltoall({.gpus = gpus, .size = 32_MiB})});
  } else if (spec.name != "none") {
    jobs.push_back(
        {"neighbour", random_access({.gpus = gpus, .footprint = 64_GiB, .count = 4096, .in_flight = 256})});
    for (GpuId gpu = gpus; spec.name != "scattered" && gpu < 2 * gpus; ++gpu) {
      jobs.back().on.push_back(gpu);
    }
  }
  return side_by_side(jobs);
}

/// The victim's result, or null.
[[nodiscard]] inline const Json* victim_of(StudyRunner& runner, std::string_view neighbour,
                                           std::string_view changes) {
  const std::string all = fmt::format("pod.gpus_per_node=1 {}", changes);
  const std::vector<std::string_view> words = split(all, " ");
  const PointResult* point = runner.run({.name = std::string(neighbour)}, {words.begin(), words.end()});
  return point == nullptr ? nullptr : &point->result["sections"][0];
}

[[nodiscard]] inline BarChart add_rows(StudyRunner& runner, TextTable& findings) {
  BarChart chart{"The victim's time",
                 "Neighbour and protection",
                 "Time (ns)",
                 {"with free translation", "added by translation"}};
  const Json* alone = victim_of(runner, "none", "");
  for (const std::string_view neighbour : neighbours) {
    for (const auto& [name, changes] : protections) {
      const Json* victim = victim_of(runner, neighbour, changes);
      if (victim == nullptr || alone == nullptr) {
        findings.rows.push_back({std::string(neighbour), std::string(name), "none", "none"});
        continue;
      }
      const double time = (*victim)["time_ns"];
      const double added = (*victim)["added_ns"];
      findings.rows.push_back({std::string(neighbour), std::string(name),
                               fmt::format("{:+.1f}%", 100 * (time / (*alone)["time_ns"].get<double>() - 1)),
                               fmt::format("{:.1f} us", added / 1e3)});
      chart.rows.push_back(
          {fmt::format("{}: {}", neighbour, name), {time - std::max(added, 0.0), std::max(added, 0.0)}});
    }
  }
  return chart;
}

}  // namespace ratsim::detail::tenants

namespace ratsim {

RATSIM_INLINE StudyResult tenants_study(const StudyOptions& options) {
  namespace tenants = detail::tenants;
  WorkloadFactory factory;
  factory.make = tenants::with_neighbour;
  return detail::StudyRunner(options, factory).conduct([](detail::StudyRunner& runner) {
    StudyResult study{.report = Report("What a neighbour and permission checks cost"),
                      .findings = {.columns = {"Neighbour", "Protection", "Time beyond that alone",
                                               "Added by translation"}}};
    study.caption = "The victim's time, against that when it runs alone and unprotected";
    study.report.add_text(
        "The victim makes four DeepEP dispatches of DeepSeek-V3 on 8 GPUs, all translated. The scattered "
        "neighbour writes 256 B at "
        "a time, 256 in flight, over 64 GiB of each GPU. The dense one is a 32 MiB All-to-All. " +
        study.caption + ".");
    TextTable settings{.columns = {"Protection", "Settings"}};
    for (const auto& [name, changes] : tenants::protections) {
      settings.rows.push_back({std::string(name), std::string(changes)});
    }
    const BarChart times = tenants::add_rows(runner, study.findings);
    study.report.add(study.findings);
    study.report.add(settings);
    study.report.add(times);
    return study;
  });
}

}  // namespace ratsim
