#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/study/studies/detail/paper_figures.hpp"

// The parts of the paper's study that change settings: the L2's size, and our assumptions.
namespace ratsim::detail::paper {

[[nodiscard]] inline const PointResult* with_l2(StudyRunner& runner, Bytes size, std::uint32_t entries,
                                                std::vector<std::string> changes = {}) {
  changes.push_back(fmt::format("l2.entries={}", entries));
  return runner.alltoall(32, size, changes);
}

/// How much longer the run takes than with 512 entries, in percent.
[[nodiscard]] inline std::optional<double> cost_of_l2(StudyRunner& runner, Bytes size, std::uint32_t entries,
                                                      const std::vector<std::string>& changes = {}) {
  const PointResult* small = with_l2(runner, size, entries, changes);
  const PointResult* large = with_l2(runner, size, 512, changes);
  return small != nullptr && large != nullptr
             ? std::optional(100 * ((*small)["time_ns"] / (*large)["time_ns"] - 1))
             : std::nullopt;
}

inline void l2_size(StudyRunner& runner, StudyResult& study) {
  LineChart chart{"Slowdown against L2 size, 32 GPUs", {"L2 entries", Scale::log}, slowdown_axis()};
  for (const Bytes size : sizes(4)) {
    Series& series = chart.series.emplace_back(Series{to_string(size)});
    for (const std::uint32_t entries : {16U, 32U, 64U, 512U, 32768U}) {
      if (const PointResult* point = with_l2(runner, size, entries)) {
        series.points.push_back(
            {static_cast<double>(entries), (*point)["slowdown"], !runner.simulates(size)});
      }
    }
  }
  const auto cost = [&](std::uint32_t entries) {
    const std::optional<double> percent = cost_of_l2(runner, 256_MiB, entries);
    return percent ? fmt::format("{:+.1f}%", *percent) : "none";
  };
  study.report.add_heading("5. The size of the L2");
  study.report.add(chart);
  compare(study,
          {{"A small L2, 32 GPUs", "16 entries hurt large inputs, and 32 suffice",
            marked(fmt::format("against 512 at 256 MiB, {} time with 16 and {} with 32", cost(16), cost(32)),
                   !runner.simulates(256_MiB))}});
}

/// Which other settings would make the L2's size matter as it does in the paper.
inline void l2_conditions(StudyRunner& runner, StudyResult& study) {
  constexpr Bytes size = 64_MiB;
  constexpr double noticeable = 3;
  BarChart chart{
      marked("What a small L2 costs under other settings, 32 GPUs, 64MiB", !runner.simulates(size)),
      "Settings",
      "Time beyond that with 512 entries (%)",
      {"16 entries", "32 entries"},
      {},
      false};
  std::vector<std::string> like_the_paper;
  for (const std::string_view l1 : {"", "l1.entries=16"}) {
    for (const std::string_view other :
         {"", "fabric.credits=256", "fabric.credits=unlimited", "fabric.tags=1024", "l1.mshrs=8",
          "fabric.routing=hash", "fabric.routing=pair"}) {
      const std::string both = fmt::format("{} {}", l1, other);
      const std::vector<std::string_view> words = split(both, " ");
      const std::vector<std::string> changes(words.begin(), words.end());
      const std::optional<double> at_16 = cost_of_l2(runner, size, 16, changes);
      const std::optional<double> at_32 = cost_of_l2(runner, size, 32, changes);
      if (at_16 && at_32) {
        chart.rows.push_back({changes.empty() ? "unchanged" : join(changes), {*at_16, *at_32}});
        if (*at_16 >= noticeable && *at_32 < noticeable) {
          like_the_paper.push_back(fmt::format("{} ({:+.0f}%)", join(changes, " with "), *at_16));
        }
      }
    }
  }
  study.report.add(chart);
  study.report.add_text(fmt::format("An L2 counts as hurting when it adds {}% or more.", noticeable));
  compare(study, {{"Settings under which 16 entries hurt and 32 do not, 64 MiB", "its own",
                   marked(like_the_paper.empty() ? "none of those tried" : join(like_the_paper, "; "),
                          !runner.simulates(size))}});
}

/// Other values for each assumed setting: a quarter and four times, where it is a quantity.
[[nodiscard]] inline std::vector<std::string> other_assumptions(const Config& config) {
  std::vector<std::string> changes;
  for (const std::string_view key :
       {"walker.read_latency", "pwc.latency", "mmu.clock", "l1.mshrs", "l1.mshr_targets", "l2.mshrs",
        "l2.ports", "node.latency", "node.bandwidth"}) {
    const RangeValue value = range_value(key, get(config, key));
    for (const std::uint64_t count : {value.count / 4, value.count * 4}) {
      if (count > 0) {
        changes.push_back(fmt::format("{}={}", key, value.print(count)));
      }
    }
  }
  // One level fewer, and NVIDIA's levels, which put a 2 MiB page one read deeper.
  changes.insert(changes.end(),
                 {"mmu.level_shifts=[39,30,21,12]", "mmu.level_shifts=[56,47,38,29,21]", "pwc.ways=1",
                  "pwc.ways=full", "l1.policy=fifo", "l2.policy=fifo", "pwc.policy=fifo",
                  "fabric.routing=hash", "fabric.routing=pair", "fabric.credits=128", "fabric.credits=2048"});
  return changes;
}

inline void assumptions(StudyRunner& runner, StudyResult& study) {
  constexpr double noticeable = 0.02;
  BarChart chart{"How the slowdown moves with each assumed setting, 16 GPUs",
                 "Setting",
                 "Change in slowdown",
                 {marked("1MiB", !runner.simulates(1_MiB)), marked("16MiB", !runner.simulates(16_MiB))},
                 {},
                 false};
  TextTable table{.columns = {"Setting", "Slowdown at 1 MiB", "Added", "Slowdown at 16 MiB", "Added"}};
  std::vector<std::string> matter;
  for (const std::string& change : other_assumptions(runner.config())) {
    BarRow bars{change};
    std::vector<std::string> cells = {change};
    for (const Bytes size : {1_MiB, 16_MiB}) {
      const PointResult* usual = runner.alltoall(16, size);
      if (const PointResult* changed = runner.alltoall(16, size, {change});
          changed != nullptr && usual != nullptr) {
        bars.values.push_back((*changed)["slowdown"] - (*usual)["slowdown"]);
        cells.insert(cells.end(),
                     {fmt::format("{:.3f}", (*changed)["slowdown"]), in_ns((*changed)["added_ns"])});
      }
    }
    if (bars.values.size() == chart.parts.size()) {
      const std::string key = change.substr(0, change.find('='));
      if (std::max(std::abs(bars.values[0]), std::abs(bars.values[1])) >= noticeable &&
          std::ranges::find(matter, key) == matter.end()) {
        matter.push_back(key);
      }
      chart.rows.push_back(bars);
      table.rows.push_back(cells);
    }
  }
  study.report.add_heading("6. Our assumptions");
  study.report.add(chart);
  study.report.add(table);
  compare(study, {{fmt::format("Assumed settings that move a slowdown by {} or more", noticeable),
                   "its values are unknown to us", matter.empty() ? "none" : join(matter)}});
}

}  // namespace ratsim::detail::paper
