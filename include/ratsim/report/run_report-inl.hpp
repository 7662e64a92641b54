#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/io/detail/percentiles.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/mmu/technology.hpp"
#include "ratsim/report/activity.hpp"
#include "ratsim/report/report.hpp"
#include "ratsim/report/run_report.hpp"

namespace ratsim {
namespace detail {

RATSIM_INLINE Breakdown round_trips_by(const std::string& rows, std::string_view of) {
  return {{fmt::format("Where the round trip goes{}", of), rows, "Mean time (ns)"}, "round_trip_ns", 1};
}

RATSIM_INLINE Breakdown outcomes_by(const std::string& rows, std::string_view of) {
  return {{fmt::format("Where requests found their translation{}", of), rows, "Share of requests (%)"},
          "outcomes"};
}

RATSIM_INLINE Breakdown merges_by(const std::string& rows, std::string_view of) {
  return {{fmt::format("What merged requests waited for{}", of),
           rows,
           "Share of merged requests (%)",
           {},
           {},
           true,
           static_cast<std::size_t>(Outcome::l2_hit)},
          "merged_into"};
}

RATSIM_INLINE void add_activity(Report& report, const Activity& activity, const Config& config,
                                std::string_view of) {
  const std::vector<ActivityBin> bins = activity.bins();
  if (bins.empty()) {
    return;
  }
  const double cycle = Clock(config.mmu.clock).nanoseconds_per_cycle();
  const auto in_ns = [cycle](Cycles cycles) { return static_cast<double>(cycles.count()) * cycle; };
  const bool micro = in_ns(bins.back().start) > 20'000;
  const ChartAxis time{micro ? "Arrival at the Link MMU (µs)" : "Arrival at the Link MMU (ns)"};
  LineChart latency{fmt::format("Translation latency over time{}", of),
                    time,
                    {"Latency (ns)", Scale::linear_from_zero},
                    {{"slowest"}, {"mean"}, {"quickest"}}};
  LineChart live{fmt::format("Live pages over time{}", of),
                 time,
                 {"Pages", Scale::linear_from_zero},
                 {{"most at any one GPU"}}};
  for (bool idle = false; const ActivityBin& bin : bins) {
    const double at = in_ns(bin.start) / (micro ? 1000 : 1);
    if (bin.requests > 0) {
      const auto add = [&](std::size_t series, double y) {
        latency.series[series].points.push_back({.x = at, .y = y, .after_gap = idle});
      };
      add(0, in_ns(bin.most_latency));
      add(1, in_ns(bin.total_latency) / static_cast<double>(bin.requests));
      add(2, in_ns(bin.least_latency));
    }
    idle = bin.requests == 0;
    live.series[0].points.push_back({at, static_cast<double>(bin.live_pages)});
  }
  report.add(latency);
  report.add(live);
}

inline void add_translation(Report& report, const MmuStats& stats, const Json& result,
                            const Activity& activity, const Config& config) {
  const double cycle = Clock(config.mmu.clock).nanoseconds_per_cycle();
  report.add_heading("Translation");
  report.add_text(fmt::format("{} requests were translated, with {} walks and {} faults, in a mean of {}.",
                              grouped(stats.requests()), grouped(stats.walks), grouped(stats.faults),
                              in_ns(stats.mean_latency() * cycle)));
  for (Breakdown bars : {outcomes_by("Requests"), merges_by("Requests"),
                         Breakdown{{"Where the translation latency goes", "Requests", "Mean time (ns)"},
                                   "latency_parts_cycles",
                                   cycle}}) {
    bars.add(bars.field == "merged_into" ? "merged" : "all", result);
    report.add(bars.chart);
  }
  BarChart percentiles{
      "Percentiles of the translation latency", "Percentile", "Latency (ns)", {"latency"}, {}, false};
  for (const auto& [name, percent] : reported_percentiles) {
    percentiles.rows.push_back(
        {std::string(name), {static_cast<double>(stats.latency.percentile(percent).count()) * cycle}});
  }
  report.add(percentiles);
  TextTable occupancy{.columns = {"Queue or pool", "Peak", "Mean"}};
  for (const auto& peak : result["occupancy_peak"].items()) {
    occupancy.rows.push_back({in_words(peak.key()), text_of(peak.value()),
                              fmt::format("{:.2f}", result["occupancy_mean"][peak.key()].get<double>())});
  }
  report.add(occupancy);
  TextTable counters{.columns = {"Counter", "Count"}};
  for (const auto& [name, count] : stats.counters) {
    counters.rows.push_back({name, grouped(count)});
  }
  if (!counters.rows.empty()) {
    report.add(counters);
  }
  report.add_heading("Over time");
  report.add_text("A page is live at a GPU from its first request there until its last is done.");
  add_activity(report, activity, config);
}

inline void add_sections(Report& page, const RunResult& result) {
  constexpr std::size_t most = 32;
  BarChart times{
      "Time of each section", "Section", "Time (ns)", {"with free translation", "added by translation"}};
  TextTable table{.columns = {"Section", "Slowdown", "Time", "Added", "Bytes"}};
  for (const SectionResult& section :
       std::span(result.sections).first(std::min(most, result.sections.size()))) {
    times.rows.push_back(
        {section.name, {to_nanoseconds(section.ideal_time), to_nanoseconds(section.added())}});
    table.rows.push_back({section.name, fmt::format("{:.3f}x", section.slowdown()), in_ns(section.time),
                          in_ns(section.added()), grouped(section.bytes.count())});
  }
  page.add_heading("Sections");
  if (result.sections.size() > most) {
    page.add_text(
        fmt::format("These are the first {} of {}. The JSON lists all.", most, result.sections.size()));
  }
  page.add(times);
  page.add(table);
}

inline void add_cost(Report& page, const RunResult& result) {
  const Technology technology(result.config);
  TextTable table{.columns = {"Array", "Copies", "Entries of each", "Bits in all", "Area (mm\u00b2)"}};
  for (const StorageArray& array : result.storage) {
    table.rows.push_back({in_words(array.name), grouped(array.copies), grouped(array.entries),
                          grouped(array.bits()), fmt::format("{:.4f}", technology.area_mm2(array))});
  }
  page.add_heading("Cost of one Link MMU");
  page.add(table);
}

RATSIM_INLINE void add_lines(Report& page, const std::string& lines) {
  for (const std::string_view line : split(lines, "\n")) {
    page.add_text(std::string(line) + (line.ends_with('.') ? "" : "."));
  }
}

RATSIM_INLINE Report run_page(const RunResult& result, std::string_view name) {
  return Report(fmt::format("{} on {} GPUs", name, result.gpus));
}

RATSIM_INLINE void add_verdict(Report& page, const RunResult& result) {
  page.add_text(fmt::format("Slowdown {}. {} bytes moved.", trim(headline(result)),
                            grouped(result.stats.bytes.count())));
  add_lines(page, token_lines(result) + cause_lines(result) + qualifications(result));
}

RATSIM_INLINE void add_evidence(Report& page, const RunResult& result, const Activity& activity) {
  BarChart times{
      "Time of the run", "Iteration", "Time (ns)", {"with free translation", "added by translation"}};
  for (const Comparison& iteration : result.iterations) {
    if (times.rows.size() < 16) {
      times.rows.push_back({std::to_string(times.rows.size() + 1),
                            {to_nanoseconds(iteration.ideal_time), to_nanoseconds(iteration.added())}});
    }
  }
  times.title += times.rows.size() < result.iterations.size() ? ", first iterations" : "";
  page.add_heading("Time");
  page.add(times);
  const Json json = to_json(result);
  if (result.stats.remote_requests == 0) {
    const std::string cause = nothing_translated(result.gpus, result.config);
    page.add_text(join(split(cause, "\n"), " "));
  } else {
    Breakdown trip = round_trips_by("Requests");
    trip.add("between nodes", json);
    page.add(trip.chart);
  }
  if (!result.sections.empty()) {
    add_sections(page, result);
  }
  if (result.stats.remote_requests > 0) {
    add_translation(page, result.stats.mmu, json, activity, result.config);
    add_cost(page, result);
  }
  page.add_settings(result.config);
}

}  // namespace detail

RATSIM_INLINE Report report(const RunResult& result, const Activity& activity, std::string_view name) {
  Report page = detail::run_page(result, name);
  detail::add_verdict(page, result);
  detail::add_evidence(page, result, activity);
  return page;
}

RATSIM_INLINE Report report(const ReplayResult& result, const Activity& activity, std::string_view name) {
  Report page(fmt::format("Replay of {}", name));
  const std::string text = summary(result);
  page.add_text(text.substr(0, text.find('\n')));
  if (result.stats.requests() > 0) {
    detail::add_translation(page, result.stats, to_json(result), activity, result.config);
  }
  page.add_settings(result.config);
  return page;
}

}  // namespace ratsim
