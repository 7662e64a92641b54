#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/core/settings.hpp"
#include "ratsim/io/config_json.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/report/text_table.hpp"
#include "ratsim/study/calibrate.hpp"
#include "ratsim/study/detail/nccl_fit.hpp"
#include "ratsim/workload/collective_options.hpp"

namespace ratsim {
namespace detail {

RATSIM_INLINE std::vector<bool> chosen_for_fit(const std::vector<TimedCollective>& times) {
  // Beyond this a time only grows in proportion, and is slow to simulate.
  constexpr Bytes largest = 512_MiB;
  std::map<std::pair<CollectiveKind, GpuId>, std::set<Bytes>> sizes;
  for (const TimedCollective& call : times) {
    sizes[{call.kind, call.gpus}].insert(call.size);
  }
  std::vector<bool> chosen;
  for (const TimedCollective& call : times) {
    const std::set<Bytes>& own = sizes.at({call.kind, call.gpus});
    const auto place = std::distance(own.begin(), own.find(call.size));
    chosen.push_back(place % 2 == 0 && (call.size <= largest || place <= 2));
  }
  return chosen;
}

[[nodiscard]] inline Spread spread_of(const Calibration& result, bool fitted) {
  std::vector<double> errors;
  for (const CalibratedPoint& point : result.points) {
    if (point.fitted == fitted) {
      errors.push_back(point.error());
    }
  }
  return spread_of(std::move(errors));
}

}  // namespace detail

RATSIM_INLINE Calibration calibrate(const std::vector<TimedCollective>& times, const Config& config,
                                    const CalibrateOptions& options) {
  using detail::NcclFit;
  validate(config, options.mmu);
  constexpr GpuId board = 8;
  if (config.scale_out.pod_gpus.value_or(max_gpus) <= board &&
      std::ranges::any_of(times, &TimedCollective::several_hosts)) {
    throw InputError(
        "these times are from several hosts, but a pod of these settings is one board; NCCL over a network "
        "is not modelled");
  }
  const std::vector<bool> chosen = detail::chosen_for_fit(times);
  std::vector<TimedCollective> used;
  for (std::size_t at = 0; at < times.size(); ++at) {
    if (chosen[at]) {
      used.push_back(times[at]);
    }
  }
  if (used.size() < 2 || used.size() == times.size()) {
    throw InputError("a fit needs at least three sizes of one collective: two to fit and one to check");
  }
  const auto in_pass = [&](std::size_t pass) {
    const auto tell = [&options, pass](Progress progress) {
      progress.fraction = (static_cast<double>(pass) + progress.fraction) / (NcclFit::steps + 1);
      if (options.on_progress) {
        options.on_progress(progress);
      }
    };
    return detail::TimingOptions{options.mmu, 2_MiB, options.threads, tell};
  };
  NcclFit fit(used, config);
  for (std::size_t pass = 0; pass < NcclFit::steps; ++pass) {
    fit.step(in_pass(pass));
  }
  Calibration result{.config = fit.config()};
  for (std::size_t key = 0; key < NcclFit::keys.size(); ++key) {
    if (fit.shows(key)) {
      result.fitted_keys.emplace_back(NcclFit::keys.at(key));
    }
  }
  std::vector<detail::TimingQuestion> questions;
  questions.reserve(times.size());
  for (const TimedCollective& call : times) {
    questions.push_back({call, &result.config});
  }
  const std::vector<Picoseconds> simulated = detail::warm_times(questions, in_pass(NcclFit::steps));
  for (std::size_t at = 0; at < times.size(); ++at) {
    result.points.push_back({times[at], simulated[at], chosen[at]});
  }
  return result;
}

RATSIM_INLINE Json to_json(const Calibration& result) {
  Json json = {{"schema_version", result_schema_version}, {"fitted_keys", result.fitted_keys}};
  for (const bool fitted : {true, false}) {
    const detail::Spread spread = detail::spread_of(result, fitted);
    json[fitted ? "fitted" : "held_out"] = {{"points", spread.points},
                                            {"median_error", spread.median},
                                            {"p90_error", spread.ninetieth},
                                            {"worst_error", spread.worst}};
  }
  for (const CalibratedPoint& point : result.points) {
    json["points"].push_back(
        {{"workload", detail::collective_names.at(static_cast<std::size_t>(point.measured.kind))},
         {"gpus", point.measured.gpus},
         {"size_bytes", point.measured.size.count()},
         {"measured_ns", to_nanoseconds(point.measured.time)},
         {"time_ns", to_nanoseconds(point.simulated)},
         {"fitted", point.fitted}});
  }
  json["config"] = to_json(result.config);
  return json;
}

RATSIM_INLINE std::string summary(const Calibration& result) {
  TextTable values{.columns = {"Setting", "Fitted value"}};
  for (const std::string& key : result.fitted_keys) {
    values.rows.push_back({key, get(result.config, key)});
  }
  TextTable errors{.columns = {"Sizes", "Points", "Median error", "90th percentile", "Worst"}};
  for (const bool fitted : {true, false}) {
    std::vector<std::string>& row =
        errors.rows.emplace_back(detail::cells_of(detail::spread_of(result, fitted)));
    row.insert(row.begin(), fitted ? "fitted" : "held out");
  }
  return to_text(values) + "\n" + to_text(errors);
}

}  // namespace ratsim
