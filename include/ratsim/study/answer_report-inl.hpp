#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/io/result_json.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/report/run_report.hpp"
#include "ratsim/report/words.hpp"
#include "ratsim/study/answer_report.hpp"
#include "ratsim/study/detail/seed_means.hpp"
#include "ratsim/study/sweep_table.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline std::string seed_lines(const Answer& result) {
  const std::vector<RunResult>& runs = result.runs;
  if (runs.size() == 1) {
    return "";
  }
  const Interval slowdown = result.slowdown();
  const Interval added = result.added_ns();
  std::string text = fmt::format(
      "Slowdown {:.4f}x, the mean of {} seeds (95% interval {:.4f} to {:.4f})\n{} added (95% interval {} to "
      "{})\n",
      slowdown.mean, runs.size(), slowdown.low(), slowdown.high(), in_ns(added.mean), in_ns(added.low()),
      in_ns(added.high()));
  if (runs.front().tokens.passes > 0) {
    const Interval rate = interval_over(runs, &RunResult::tokens_per_second);
    const auto whole = [](double tokens) { return grouped(fmt::format("{:.0f}", tokens)); };
    text += fmt::format("{} tokens a second (95% interval {} to {}), and {} without translation\n",
                        whole(rate.mean), whole(rate.low()), whole(rate.high()),
                        whole(interval_over(runs, &RunResult::ideal_tokens_per_second).mean));
  }
  if (std::ranges::all_of(runs, [&](const Times& run) { return run == runs.front(); })) {
    return text + std::string(nothing_random);
  }
  return text + (added.holds(0) ? "These seeds cannot tell the added time from zero.\n" : "");
}

/// Those of a ranking that the seeds can tell from no change, up to a few.
[[nodiscard]] inline std::vector<Variation> leaders(std::vector<Variation> ranking,
                                                    bool (*matters)(const Variation&)) {
  constexpr std::size_t most = 10;
  std::erase_if(ranking, [matters](const Variation& one) { return !matters(one); });
  ranking.resize(std::min(ranking.size(), most));
  return ranking;
}

struct Ranking {
  std::string title;
  TextTable table;
};

[[nodiscard]] inline std::vector<Ranking> rankings(const Answer& result) {
  if (result.ample.empty() && result.assumptions.empty() && result.refused.empty()) {
    return {};
  }
  TextTable ample{.columns = {"resource", "made ample by", "time saved", "slowdown"}};
  for (const Variation& one :
       leaders(result.ample, [](const Variation& it) { return it.time_change_ns.high() < 0; })) {
    ample.rows.push_back({in_words(to_string(one.resource)), one.key + "=" + one.value,
                          as_time({-one.time_change_ns.mean, one.time_change_ns.margin}),
                          fmt::format("{:.3f}x", one.slowdown)});
  }
  TextTable assumed{.columns = {"assumption", "change of the added time", "slowdown"}};
  for (const Variation& one :
       leaders(result.assumptions, [](const Variation& it) { return !it.added_change_ns.holds(0); })) {
    assumed.rows.push_back(
        {one.key + "=" + one.value, as_time(one.added_change_ns), fmt::format("{:.3f}x", one.slowdown)});
  }
  std::vector<Ranking> all = {{fmt::format("The {} of {} resources that save most when ample",
                                           ample.rows.size(), result.ample.size()),
                               ample},
                              {fmt::format("The {} of {} halved or doubled assumptions that matter most",
                                           assumed.rows.size(), result.assumptions.size()),
                               assumed}};
  if (!result.refused.empty()) {
    TextTable refused{.columns = {"change", "cause"}};
    for (const RefusedVariation& one : result.refused) {
      refused.rows.push_back({one.key + "=" + one.value, one.cause});
    }
    all.push_back({"Changes that could not be run", refused});
  }
  return all;
}

[[nodiscard]] inline Json variation_json(const Variation& one) {
  Json json = one.resource == Resource::none ? Json::object() : Json{{"resource", to_string(one.resource)}};
  json.update({{"key", one.key},
               {"value", one.value},
               {"slowdown", one.slowdown},
               {"time_change_ns", one.time_change_ns.mean},
               {"time_change_ns_interval", {one.time_change_ns.low(), one.time_change_ns.high()}},
               {"added_change_ns", one.added_change_ns.mean},
               {"added_change_ns_interval", {one.added_change_ns.low(), one.added_change_ns.high()}}});
  return json;
}

}  // namespace detail

RATSIM_INLINE Json to_json(const Answer& result) {
  std::vector<Json> runs(result.runs.size());
  std::ranges::transform(result.runs, runs.begin(), [](const RunResult& run) { return to_json(run); });
  Json json = detail::over_seeds(runs);
  for (const Variation& one : result.ample) {
    json["ample"].push_back(detail::variation_json(one));
  }
  for (const Variation& one : result.assumptions) {
    json["assumptions"].push_back(detail::variation_json(one));
  }
  for (const RefusedVariation& one : result.refused) {
    json["refused"].push_back({{"key", one.key}, {"value", one.value}, {"cause", one.cause}});
  }
  return json;
}

RATSIM_INLINE std::string summary(const Answer& result) {
  const std::string seeds = detail::seed_lines(result);
  std::string text = (seeds.empty() ? "" : seeds + "\nThe first seed alone\n") + summary(result.runs.front());
  for (const auto& [title, table] : detail::rankings(result)) {
    text += fmt::format("\n{}\n{}", title, to_text(table));
  }
  return text;
}

RATSIM_INLINE Report report(const Answer& result, const Activity& activity, std::string_view name) {
  Report page = detail::run_page(result.runs.front(), name);
  if (result.runs.size() > 1) {
    detail::add_lines(page, detail::seed_lines(result));
    page.add_heading("The first seed alone");
  }
  detail::add_verdict(page, result.runs.front());
  for (const auto& [title, table] : detail::rankings(result)) {
    page.add_heading(title);
    page.add(table);
  }
  detail::add_evidence(page, result.runs.front(), activity);
  return page;
}

}  // namespace ratsim
