#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/io/config_json.hpp"
#include "ratsim/study/interval.hpp"
#include "ratsim/study/sweep_plan.hpp"

namespace ratsim {

/// The answer to one experiment.
struct PointResult {
  /// Its number in the sweep.
  std::size_t point = 0;
  Experiment experiment{};
  /// What `run --json` or `estimate --json` prints, less the settings; null if the point failed.
  Json result{};
  /// Why it failed.
  std::string error{};

  [[nodiscard]] bool ok() const { return !result.is_null(); }

  /// A number of the result, such as `slowdown`, `added_ns` or `outcomes.l1_hit`.
  [[nodiscard]] double operator[](std::string_view field) const {
    if (!ok()) {
      throw Error(fmt::format("point {} failed: {}", point, error));
    }
    if (!has(field)) {
      throw InputError(fmt::format("the result of point {} has no number {}", point, detail::quote(field)));
    }
    return find(field)->get<double>();
  }

  [[nodiscard]] bool has(std::string_view field) const {
    return find(field) != nullptr && find(field)->is_number();
  }

  /// The margin is zero with one seed, and for a figure that has no interval.
  [[nodiscard]] Interval interval(std::string_view field) const {
    const Json* ends = find(std::string(field) + "_interval");
    return {(*this)[field],
            ends == nullptr ? 0 : (ends->at(1).get<double>() - ends->at(0).get<double>()) / 2};
  }

  /// Null if there is no such field.
  [[nodiscard]] const Json* find(std::string_view field) const {
    const std::size_t dot = field.find('.');
    const Json* found = &result;
    for (const std::string_view name :
         {field.substr(0, dot), dot == std::string_view::npos ? "" : field.substr(dot + 1)}) {
      if (const std::string key(name); !key.empty() && found != nullptr) {
        found = found->contains(key) ? &(*found)[key] : nullptr;
      }
    }
    return found;
  }

  friend bool operator==(const PointResult&, const PointResult&) = default;
};

struct SweepResult {
  Sweep sweep{};
  /// In order of their numbers. A shard has only its own.
  std::vector<PointResult> points{};
  /// How many of them were read from a folder, and not run.
  std::size_t reused = 0;
  /// How many runs with free translation served the others.
  std::size_t ideal_runs = 0;
  /// Things for the user to see, such as a damaged file that was made again.
  std::vector<std::string> notes{};

  [[nodiscard]] std::size_t failures() const {
    return static_cast<std::size_t>(
        std::ranges::count_if(points, [](const PointResult& point) { return !point.ok(); }));
  }
};

}  // namespace ratsim
