#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/study/studies/detail/study_runner.hpp"
#include "ratsim/study/studies/remedies_study.hpp"

namespace ratsim::detail::remedies {

/// A name, and `key=value` changes apart by spaces.
struct Variant {
  std::string_view name;
  std::string_view changes;
  /// For a pod that is slow to simulate.
  Bytes largest = 16_MiB;
};

inline constexpr std::array<Bytes, 4> sizes = {256_KiB, 1_MiB, 4_MiB, 16_MiB};

inline constexpr std::array<Variant, 5> pods = {{
    {"usual pod", ""},
    {"small pages", "mmu.page_size=64KiB"},
    {"few walkers", "mmu.page_size=64KiB walker.count=4"},
    {"scattered", "mmu.page_size=64KiB mmu.fragment_size=64KiB"},
    {"tiny pages", "mmu.page_size=4KiB", 1_MiB},
}};

inline constexpr std::array<std::string_view, 3> families = {"software", "hardware prefetch",
                                                             "walks and reach"};

inline constexpr std::array<std::pair<std::size_t, Variant>, 13> all = {{
    {0, {"pre-translation", "pretranslate.lead=5us"}},
    {0, {"layout to L2", "prefetch.guide=layout prefetch.ahead=2"}},
    {0, {"layout to L1", "prefetch.guide=layout prefetch.ahead=2 prefetch.level=l1"}},
    {0, {"profile to L2", "prefetch.guide=profile prefetch.ahead=2 shootdown.at_launch=true iterations=2"}},
    {1, {"next page", "prefetch.policy=next_page prefetch.ahead=1"}},
    {1, {"stride", "prefetch.policy=stride prefetch.ahead=1"}},
    {1, {"distance", "prefetch.policy=distance"}},
    {1, {"leader-follower", "prefetch.policy=leader_follower"}},
    {2, {"speculation", "speculation.entries=16"}},
    {2, {"merged walks", "walker.line_entries=8"}},
    {2, {"coalescing", "mmu.coalesce=8"}},
    {2, {"range TLB", "range.entries=32"}},
    {2, {"1 GiB pages", "mmu.large_pages=1GiB"}},
}};

/// Of the last iteration.
struct Figures {
  double slowdown;
  double added;
  double walks;
  /// Translate-only requests, and prefetches that a station took from its queue.
  double extra_requests;
  double wasted_prefetches;
};

[[nodiscard]] inline std::optional<Figures> measure(StudyRunner& runner, Bytes size, const Variant& pod,
                                                    std::string_view more = "") {
  const std::string both = fmt::format("{} {}", pod.changes, more);
  const std::vector<std::string_view> changes = split(both, " ");
  const PointResult* point = runner.simulates(size) && size <= pod.largest
                                 ? runner.alltoall(16, size, {changes.begin(), changes.end()})
                                 : nullptr;
  if (point == nullptr) {
    return std::nullopt;
  }
  const Json& last = point->result["iterations"].back();
  const double wasted = (*point)["prefetches.unused"] + (*point)["prefetches.polluting"];
  return Figures{
      last["slowdown"], last["added_ns"], last["walks"],
      (*point)["pretranslations"] + (*point)["prefetches.issued"] + (*point)["prefetches.redundant"], wasted};
}

/// The percentage of translation's added time that a remedy takes away.
[[nodiscard]] inline std::optional<double> hidden(StudyRunner& runner, Bytes size, const Variant& pod,
                                                  const Variant& remedy) {
  const std::optional<Figures> without = measure(runner, size, pod);
  const std::optional<Figures> with = measure(runner, size, pod, remedy.changes);
  return without && with && without->added > 0 ? std::optional(100 * (1 - with->added / without->added))
                                               : std::nullopt;
}

[[nodiscard]] inline Series against_size(StudyRunner& runner, const Variant& pod, const Variant& remedy) {
  Series series{std::string(remedy.name)};
  for (const Bytes size : sizes) {
    if (const std::optional<Figures> figures = measure(runner, size, pod, remedy.changes)) {
      series.points.push_back({static_cast<double>(size.count()), figures->slowdown});
    }
  }
  return series;
}

inline void add_lead(StudyRunner& runner, const Variant& pod, Report& report) {
  LineChart chart{fmt::format("Pre-translation against its lead: {}", pod.name), {"Lead (ns)"}, {"Slowdown"}};
  for (const Bytes size : sizes) {
    Series& series = chart.series.emplace_back(Series{to_string(size)});
    for (const Picoseconds lead : {0_ns, 500_ns, 1_us, 1500_ns, 2_us, 3_us, 5_us}) {
      if (const auto figures = measure(runner, size, pod, "pretranslate.lead=" + to_string(lead))) {
        series.points.push_back({to_nanoseconds(lead), figures->slowdown});
      }
    }
  }
  report.add(chart);
}

/// A prefetcher's lead is its look-ahead.
inline void add_look_ahead(StudyRunner& runner, const Variant& pod, Report& report) {
  const Bytes size = runner.simulated_part_of(pod.largest);
  LineChart chart{fmt::format("Prefetch against its look-ahead at {}: {}", to_string(size), pod.name),
                  {"Look-ahead (pages)", Scale::log},
                  {"Slowdown"}};
  for (const auto& [family, remedy] : all) {
    if (remedy.changes.find("prefetch.ahead") == std::string_view::npos) {
      continue;
    }
    Series& series = chart.series.emplace_back(Series{std::string(remedy.name)});
    for (const int ahead : {1, 2, 16}) {
      if (const auto figures =
              measure(runner, size, pod, fmt::format("{} prefetch.ahead={}", remedy.changes, ahead))) {
        series.points.push_back({static_cast<double>(ahead), figures->slowdown});
      }
    }
  }
  report.add(chart);
}

inline void add_costs(StudyRunner& runner, const Variant& pod, Report& report) {
  const Bytes size = runner.simulated_part_of(pod.largest);
  const std::optional<Figures> usual = measure(runner, size, pod);
  BarChart requests{fmt::format("Extra requests at {}: {}", to_string(size), pod.name),
                    "Remedy",
                    "Requests in the pod",
                    {"translate-only requests and prefetches", "of which unused or polluting"},
                    {},
                    false};
  BarChart walks{fmt::format("Extra walks at {}: {}", to_string(size), pod.name),
                 "Remedy",
                 "Walks in the pod",
                 {fmt::format("beyond the {:.0f} with no remedy", usual ? usual->walks : 0)},
                 {},
                 false};
  for (const auto& [family, remedy] : all) {
    if (const std::optional<Figures> figures = measure(runner, size, pod, remedy.changes); figures && usual) {
      requests.rows.push_back(
          {std::string(remedy.name), {figures->extra_requests, figures->wasted_prefetches}});
      walks.rows.push_back({std::string(remedy.name), {figures->walks - usual->walks}});
    }
  }
  report.add(requests);
  report.add(walks);
}

inline void add_pod(StudyRunner& runner, const Variant& pod, Report& report) {
  report.add_heading(pod.name);
  report.add_text(fmt::format("Settings: {}", pod.changes.empty() ? "as given" : pod.changes));
  for (std::size_t shown = 0; shown < families.size(); ++shown) {
    LineChart chart{fmt::format("Slowdown with {}: {}", families.at(shown), pod.name),
                    {"Size of one GPU's buffer", Scale::bytes},
                    {"Slowdown"},
                    {against_size(runner, pod, {"no remedy", ""})}};
    for (const auto& [family, remedy] : all) {
      if (family == shown) {
        chart.series.push_back(against_size(runner, pod, remedy));
      }
    }
    report.add(chart);
  }
  add_lead(runner, pod, report);
  add_look_ahead(runner, pod, report);
  add_costs(runner, pod, report);
}

/// From the worst size to the best.
[[nodiscard]] inline std::string verdict(StudyRunner& runner, const Variant& pod, const Variant& remedy) {
  constexpr double worthwhile = 10;
  std::vector<long> percents;
  for (const Bytes size : sizes) {
    if (const std::optional<double> percent = hidden(runner, size, pod, remedy)) {
      percents.push_back(std::lround(*percent));
    }
  }
  if (percents.empty()) {
    return "none";
  }
  const auto [worst, best] = std::ranges::minmax(percents);
  return fmt::format("{}{}%{}", worst == best ? "" : fmt::format("{} to ", worst), best,
                     static_cast<double>(best) < worthwhile ? ", fails" : "");
}

}  // namespace ratsim::detail::remedies

namespace ratsim {

RATSIM_INLINE StudyResult remedies_study(const StudyOptions& options) {
  return detail::StudyRunner(options).conduct([](detail::StudyRunner& runner) {
    namespace remedies = detail::remedies;
    StudyResult study{.report = Report("Remedies for cold misses"), .findings = {.columns = {"Remedy"}}};
    TextTable settings{.columns = {"Remedy", "Settings"}};
    for (const auto& [family, remedy] : remedies::all) {
      settings.rows.push_back({std::string(remedy.name), std::string(remedy.changes)});
      study.findings.rows.push_back({std::string(remedy.name)});
    }
    for (const remedies::Variant& pod : remedies::pods) {
      study.findings.columns.emplace_back(pod.name);
      for (std::size_t row = 0; row < remedies::all.size(); ++row) {
        study.findings.rows[row].push_back(remedies::verdict(runner, pod, remedies::all.at(row).second));
      }
    }
    study.report.add_text(
        "All runs are cold All-to-Alls on 16 GPUs. The table gives the share of translation's added time "
        "that each remedy "
        "hides, from its worst size to its best. It fails where that stays under 10%, and a negative share "
        "is harm. The "
        "profile is judged by a second iteration, with every table emptied before it.");
    study.caption =
        "The share of translation's added time that each remedy hides, from its worst size to its best";
    study.report.add(study.findings);
    study.report.add(settings);
    for (const remedies::Variant& pod : remedies::pods) {
      remedies::add_pod(runner, pod, study.report);
    }
    return study;
  });
}

}  // namespace ratsim
