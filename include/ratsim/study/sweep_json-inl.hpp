#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/io/config_json.hpp"
#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/input_file.hpp"
#include "ratsim/sim/presets.hpp"
#include "ratsim/study/sweep_json.hpp"
#include "ratsim/study/sweep_result.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline Json experiment_json(const Experiment& experiment) {
  const WorkloadSpec& workload = experiment.workload;
  Json json = {{"workload", workload.name}};
  if (workload.gpus) {
    json["gpus"] = *workload.gpus;
  }
  if (workload.size) {
    json["size"] = to_string(*workload.size);
  }
  json["options"] = workload.options;
  json["iterations"] = experiment.iterations;
  if (experiment.warmup > 0) {
    json["warmup"] = experiment.warmup;
  }
  if (experiment.seeds > 1) {
    json["seeds"] = experiment.seeds;
  }
  if (experiment.redraw) {
    json["redraw"] = true;
  }
  if (workload.draw > 0) {
    json["draw"] = workload.draw;
  }
  json["method"] = to_string(experiment.method);
  json["config"] = to_json(experiment.config);
  return json;
}

RATSIM_INLINE Experiment read_experiment(const Json& json, const std::vector<PartSetting>& parts) {
  Experiment experiment;
  if (json.contains("preset")) {
    experiment.config = preset(text_of(json["preset"]));
  }
  experiment.config.parts = parts;
  if (json.contains("config")) {
    experiment.config = apply_json(object_at(json, "config"), experiment.config);
  }
  for (const std::string_view key : experiment_keys) {
    if (const auto found = json.find(std::string(key)); found != json.end()) {
      set(experiment, key, text_of(*found));
    }
  }
  if (json.contains("options")) {
    for (const auto& option : object_at(json, "options").items()) {
      experiment.workload.options[option.key()] = text_of(option.value());
    }
  }
  return experiment;
}

[[nodiscard]] inline Axis read_axis(const std::string& key, const Json& values) {
  if (!values.is_array()) {
    return vary(key + "=" + text_of(values));
  }
  Axis axis{.key = key, .values = {}};
  try {
    for (const Json& value : values) {
      append_values(text_of(value), axis);
    }
  } catch (const InputError& error) {
    throw ConfigError(key, error.what());
  }
  return axis;
}

RATSIM_INLINE Sweep sweep_from_json(const Json& json, const std::vector<PartSetting>& parts) {
  std::vector<std::string_view> keys = {"schema_version", "options",      "preset",        "config",
                                        "vary",           "fingerprints", "ratsim_version"};
  keys.insert(keys.begin() + 1, experiment_keys.begin(), experiment_keys.end());
  if (!json.is_object()) {
    throw InputError(R"(a sweep is a JSON object, such as {"vary": {"size": "1MiB..16MiB"}})");
  }
  check_schema_version(json, sweep_schema_version);
  check_keys(json, keys, "a sweep");
  Sweep sweep{.base = read_experiment(json, parts)};
  if (json.contains("vary")) {
    for (const auto& axis : object_at(json, "vary").items()) {
      if (axis.value().is_object() && !axis.value().empty()) {
        for (const auto& inner : axis.value().items()) {
          sweep.axes.push_back(read_axis(axis.key() + "." + inner.key(), inner.value()));
        }
      } else {
        sweep.axes.push_back(read_axis(axis.key(), axis.value()));
      }
    }
  }
  return sweep;
}

}  // namespace detail

RATSIM_INLINE Json to_json(const Sweep& sweep) {
  Json json = {{"schema_version", sweep_schema_version}, {"vary", Json::object()}};
  for (const Axis& axis : sweep.axes) {
    json["vary"][axis.key] = axis.values;
  }
  json.update(detail::experiment_json(sweep.base));
  return json;
}

RATSIM_INLINE Json to_json(const PointResult& point) {
  Json json = {{"point", point.point}, {"status", point.ok() ? "ok" : "failed"}};
  if (point.ok()) {
    json["result"] = point.result;
  } else {
    json["error"] = point.error;
  }
  json.update(detail::experiment_json(point.experiment));
  return json;
}

RATSIM_INLINE Json to_json(const SweepResult& result) {
  Json json = {{"schema_version", sweep_schema_version}, {"sweep", to_json(result.sweep)}};
  Json& points = json["points"] = Json::array();
  for (const PointResult& point : result.points) {
    points.push_back(to_json(point));
  }
  return json;
}

RATSIM_INLINE Sweep read_sweep(std::istream& stream, const std::string& name, const MmuModel& mmu) {
  const std::string text = detail::read_text(stream, name);
  return blaming(
      name, [&] { return detail::sweep_from_json(detail::parse_json(text), mmu.config_in_force({}).parts); });
}

RATSIM_INLINE Sweep read_sweep(const std::filesystem::path& path, const MmuModel& mmu) {
  std::ifstream stream = open_input(path);
  return read_sweep(stream, path.string(), mmu);
}

}  // namespace ratsim
