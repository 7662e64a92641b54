#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <functional>
#include <map>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "ratsim/io/json.hpp"
#include "ratsim/study/interval.hpp"

namespace ratsim::detail {

template <std::ranges::sized_range Items, std::invocable<std::ranges::range_reference_t<const Items>> Measure>
[[nodiscard]] Interval interval_over(const Items& items, Measure measure) {
  std::vector<double> samples;
  samples.reserve(std::ranges::size(items));
  for (const auto& item : items) {
    samples.push_back(std::invoke(measure, item));
  }
  return interval_of(samples);
}

/// Numbers are averaged, field by field. Of words, and of lists that differ in length, the commonest stays.
[[nodiscard]] inline Json mean_of(const std::vector<Json>& all) {
  const Json& first = all.front();
  if (std::ranges::all_of(all, [&](const Json& one) { return one == first; })) {
    return first;
  }
  const auto mean_at = [&](const std::function<Json(const Json&)>& part_of) {
    std::vector<Json> parts(all.size());
    std::ranges::transform(all, parts.begin(), part_of);
    return mean_of(parts);
  };
  if (std::ranges::all_of(all, &Json::is_number)) {
    return interval_over(all, [](const Json& one) { return one.get<double>(); }).mean;
  }
  Json mean = first;
  if (std::ranges::all_of(all, &Json::is_object)) {
    for (const Json& one : all) {
      mean.update(one);
    }
    for (const auto& field : mean.items()) {
      // A count that a run lacks is zero.
      field.value() = mean_at([&](const Json& one) { return one.value(field.key(), Json(0)); });
    }
  } else if (std::ranges::all_of(
                 all, [&](const Json& one) { return one.is_array() && one.size() == first.size(); })) {
    for (std::size_t at = 0; at < mean.size(); ++at) {
      mean[at] = mean_at([at](const Json& one) { return one[at]; });
    }
  } else {
    mean = std::ranges::max(all, {}, [&](const Json& one) { return std::ranges::count(all, one); });
  }
  return mean;
}

/// The results of one experiment's seeds as one result, with intervals.
[[nodiscard]] inline Json over_seeds(const std::vector<Json>& results) {
  if (results.size() == 1) {
    return results.front();
  }
  Json json = mean_of(results);
  json["seeds"] = results.size();
  const auto add_interval = [&](const std::string& path) {
    if (const Json::json_pointer field(path); json.contains(field)) {
      const Interval interval =
          interval_over(results, [&](const Json& one) { return one[field].get<double>(); });
      json[Json::json_pointer(path + "_interval")] = {interval.low(), interval.high()};
    }
  };
  for (const char* path : {"/time_ns", "/added_ns", "/slowdown", "/translation_share",
                           "/communication/slowdown", "/tokens_per_second"}) {
    add_interval(path);
  }
  for (const Json& result : results) {
    Json& entry = json["per_seed"].emplace_back();
    for (const char* field : {"time_ns", "ideal_time_ns", "added_ns", "slowdown"}) {
      entry[field] = result[field];
    }
  }
  // These stay the first seed's.
  for (const char* field : {"per_gpu", "config"}) {
    if (results.front().contains(field)) {
      json.erase(field);
      json[field] = results.front()[field];
    }
  }
  return json;
}

}  // namespace ratsim::detail
