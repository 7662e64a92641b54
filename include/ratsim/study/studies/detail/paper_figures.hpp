#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/io/summary.hpp"
#include "ratsim/report/run_report.hpp"
#include "ratsim/study/studies/detail/study_runner.hpp"

// Our counterparts to the figures of arXiv 2604.02473. Only the values called the paper's are written here.
namespace ratsim::detail::paper {

inline constexpr std::array<GpuId, 4> pods = {8, 16, 32, 64};

[[nodiscard]] inline std::vector<Bytes> sizes(unsigned factor = 2) {
  std::vector<Bytes> all;
  for (Bytes size = 1_MiB; size <= 4_GiB; size = size * factor) {
    all.push_back(size);
  }
  return all;
}

[[nodiscard]] inline ChartAxis size_axis() { return {"Size of one GPU's buffer", Scale::bytes}; }
[[nodiscard]] inline ChartAxis slowdown_axis() { return {"Slowdown (time with translation / without)"}; }

inline void plot(Series& series, const PointResult* point, std::string_view field, double scale = 1) {
  if (point != nullptr) {
    series.points.push_back({static_cast<double>(point->experiment.workload.size->count()),
                             (*point)[field] * scale, point->experiment.method == Method::estimate});
  }
}

[[nodiscard]] inline std::string marked(const std::string& text, bool estimated) {
  return estimated ? text + " (estimated)" : text;
}

/// Gives a finding in the study's table and under its own heading.
inline void compare(StudyResult& study, const std::vector<std::vector<std::string>>& rows) {
  study.report.add(TextTable{study.findings.columns, rows});
  study.findings.rows.insert(study.findings.rows.end(), rows.begin(), rows.end());
}

/// What `describe` says of a simulated point.
template <std::invocable<const PointResult&> Describe>
[[nodiscard]] std::string if_simulated(const PointResult* point, Describe describe) {
  return point != nullptr && point->experiment.method == Method::simulate && (*point)["requests"] > 0
             ? describe(*point)
             : "no simulated requests";
}

[[nodiscard]] inline double percent(const PointResult& point, std::string_view field) {
  return 100 * point[field] / point["requests"];
}

[[nodiscard]] inline std::string slowdowns_at(StudyRunner& runner, Bytes size) {
  std::vector<std::string> texts;
  for (const GpuId gpus : pods) {
    const PointResult* point = runner.alltoall(gpus, size);
    texts.push_back(point != nullptr ? fmt::format("{:.2f}", (*point)["slowdown"]) : "none");
  }
  return marked(join(texts) + " at 8, 16, 32, 64 GPUs", !runner.simulates(size));
}

inline void slowdown(StudyRunner& runner, StudyResult& study) {
  LineChart ratio{"All-to-All slowdown against size", size_axis(), slowdown_axis()};
  LineChart added{"Time added by translation", size_axis(), {"Added time (ns)", Scale::linear_from_zero}};
  for (const GpuId gpus : pods) {
    ratio.series.push_back({fmt::format("{} GPUs", gpus)});
    added.series.push_back(ratio.series.back());
    for (const Bytes size : sizes()) {
      plot(ratio.series.back(), runner.alltoall(gpus, size), "slowdown");
      plot(added.series.back(), runner.alltoall(gpus, size), "added_ns");
    }
  }
  ratio.series.push_back({"stated in the paper", {{0x1p20, 1.4}, {0x1p24, 1.1}, {0x1p26, 1.0}}, true});
  study.report.add_heading("1. Slowdown against size");
  study.report.add(ratio);
  study.report.add(added);
  compare(study, {{"Slowdown at 1 MiB", "about 1.4 at 16, 32 and 64 GPUs", slowdowns_at(runner, 1_MiB)},
                  {"Slowdown at 16 MiB", "about 1.1", slowdowns_at(runner, 16_MiB)},
                  {"Slowdown at 64 MiB", "near 1.0 from here up", slowdowns_at(runner, 64_MiB)}});
}

inline void add_by_size(StudyRunner& runner, Report& report, GpuId gpus, Breakdown bars) {
  for (const Bytes size : sizes()) {
    if (const PointResult* point = runner.alltoall(gpus, size); point != nullptr && runner.simulates(size)) {
      bars.add(to_string(size), point->result);
    }
  }
  report.add(bars.chart);
}

inline void latency(StudyRunner& runner, StudyResult& study) {
  LineChart mean{"Mean translation latency, 16 GPUs",
                 size_axis(),
                 {"Latency (ns)", Scale::linear_from_zero},
                 {{"ratsim"}}};
  LineChart share{"Translation's share of the round trip, 16 GPUs",
                  size_axis(),
                  {"Share (%)", Scale::linear_from_zero},
                  {{"ratsim"}, {"stated in the paper", {{0x1p20, 30}}, true}}};
  for (const Bytes size : sizes()) {
    plot(mean.series[0], runner.alltoall(16, size), "latency_cycles.mean",
         Clock(runner.config().mmu.clock).nanoseconds_per_cycle());
    plot(share.series[0], runner.alltoall(16, size), "translation_share", 100);
  }
  study.report.add_heading("2. Translation latency and the round trip");
  study.report.add(mean);
  study.report.add(share);
  add_by_size(runner, study.report, 16, round_trips_by("Size", ", 16 GPUs"));
  study.report.add_text(
      "A round trip begins when a request takes its tag, so its wait for the source's port counts.");
  compare(study, {{"Translation's share of the round trip, 16 GPUs, 1 MiB", "about 30%",
                   if_simulated(runner.alltoall(16, 1_MiB), [](const PointResult& point) {
                     return fmt::format("{:.1f}%", 100 * point["translation_share"]);
                   })}});
}

[[nodiscard]] inline std::string least_served_by_l1(StudyRunner& runner) {
  double least = 100;
  Bytes largest;
  for (const Bytes size : sizes()) {
    if (const PointResult* point = runner.alltoall(16, size);
        point != nullptr && runner.simulates(size) && (*point)["requests"] > 0) {
      least = std::min(least, percent(*point, "outcomes.l1_hit") + percent(*point, "outcomes.l1_merge"));
      largest = size;
    }
  }
  return largest == 0_B
             ? "no simulated requests"
             : fmt::format("{:.1f}% or more, up to {}", std::floor(10 * least) / 10, to_string(largest));
}

inline void outcomes(StudyRunner& runner, StudyResult& study) {
  const auto share = [&](GpuId gpus, Bytes size, std::string_view field) {
    return if_simulated(runner.alltoall(gpus, size), [&](const PointResult& point) {
      return fmt::format("{:.1f}%", percent(point, field));
    });
  };
  study.report.add_heading("3. Outcomes by level");
  add_by_size(runner, study.report, 16, outcomes_by("Size", ", 16 GPUs"));
  add_by_size(runner, study.report, 16, merges_by("Size", ", 16 GPUs"));
  add_by_size(runner, study.report, 64, outcomes_by("Size", ", 64 GPUs"));
  add_by_size(runner, study.report, 64, merges_by("Size", ", 64 GPUs"));
  compare(study,
          {{"Requests that hit in an L1 or its MSHRs, 16 GPUs", "over 90%", least_served_by_l1(runner)},
           {"Requests that wait for a walk, 16 GPUs, 1 MiB", "L2 misses and hits under them dominate",
            if_simulated(runner.alltoall(16, 1_MiB),
                         [](const PointResult& point) {
                           return fmt::format("{:.1f}%", percent(point, "outcomes.walk") +
                                                             percent(point, "outcomes.l2_merge") +
                                                             percent(point, "merged_into.walk") +
                                                             percent(point, "merged_into.l2_merge"));
                         })},
           {"True L1 hits, 16 GPUs", "take over from 2 MiB to 64 MiB",
            fmt::format("{} at 2 MiB, {} at 8 MiB, {} at 64 MiB", share(16, 2_MiB, "outcomes.l1_hit"),
                        share(16, 8_MiB, "outcomes.l1_hit"), share(16, 64_MiB, "outcomes.l1_hit"))},
           {"L2 hits", "the L1 overflows at 64 MiB, and the L2 covers for it",
            fmt::format("at 64 MiB, {} with 16 GPUs and {} with 64; at 128 MiB, {} with 64",
                        share(16, 64_MiB, "outcomes.l2_hit"), share(64, 64_MiB, "outcomes.l2_hit"),
                        share(64, 128_MiB, "outcomes.l2_hit"))}});
}

/// A spike is a stretch whose slowest request takes more than twice as long as the run's quickest.
[[nodiscard]] inline std::string describe_spikes(const Activity& activity, const Config& config) {
  std::vector<ActivityBin> bins = activity.bins();
  std::erase_if(bins, [](const ActivityBin& bin) { return bin.requests == 0; });
  if (bins.empty()) {
    return "no simulated requests";
  }
  const auto in_ns = [clock = Clock(config.mmu.clock)](Cycles cycles) {
    return grouped(fmt::format("{:.0f}", to_nanoseconds(clock.time_of(cycles)))) + " ns";
  };
  const auto most = [&](auto member) { return std::ranges::max(bins, std::less{}, member).*member; };
  const Cycles quickest = std::ranges::min(bins, std::less{}, &ActivityBin::least_latency).least_latency;
  std::vector<Cycles> peaks;
  for (bool in_spike = false; const ActivityBin& bin : bins) {
    if (const bool slow = bin.most_latency > 2 * quickest; !std::exchange(in_spike, slow) && slow) {
      peaks.push_back(bin.most_latency);
    } else if (slow) {
      peaks.back() = later(peaks.back(), bin.most_latency);
    }
  }
  std::string text = fmt::format("{} to {}", in_ns(quickest), in_ns(most(&ActivityBin::most_latency)));
  if (peaks.size() > 1) {
    text = fmt::format("a spike of {}, then {} of up to {}", in_ns(peaks.front()), peaks.size() - 1,
                       in_ns(*std::max_element(peaks.begin() + 1, peaks.end())));
  }
  return fmt::format("{}; live pages at most {}", text, most(&ActivityBin::live_pages));
}

inline void over_time(StudyRunner& runner, StudyResult& study) {
  study.report.add_heading("4. Latency and live pages over time");
  const auto watch = [&](Bytes wanted) {
    const Bytes size = runner.simulated_part_of(wanted);
    add_activity(study.report, runner.watch({.gpus = 16, .size = size}), runner.config(),
                 fmt::format(", 16 GPUs, {}", to_string(size)));
    return describe_spikes(runner.watch({.gpus = 16, .size = size}), runner.config()) +
           (size == wanted ? "" : " at " + to_string(size));
  };
  const std::string small = watch(1_MiB);
  const std::string large = watch(256_MiB);
  study.report.add_text("A page is live at a GPU from its first request there until its last is done.");
  compare(study, {{"Latency over time, 16 GPUs, 1 MiB", "nearly every request is slow", small},
                  {"Latency over time, 16 GPUs, 256 MiB",
                   "one large cold spike, then smaller ones at page crossings", large}});
}

}  // namespace ratsim::detail::paper
