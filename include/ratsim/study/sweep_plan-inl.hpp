#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/settings.hpp"
#include "ratsim/io/generate.hpp"
#include "ratsim/sim/presets.hpp"
#include "ratsim/study/axis.hpp"
#include "ratsim/study/sweep_plan.hpp"
#include "ratsim/workload/generators.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline Method parse_method(std::string_view text) {
  if (text != "simulate" && text != "estimate") {
    throw InputError(fmt::format("{} is neither simulate nor estimate", quote(text)));
  }
  return text == "simulate" ? Method::simulate : Method::estimate;
}

}  // namespace detail

RATSIM_INLINE bool redraws(const Experiment& experiment) {
  return (experiment.redraw || always_redraws(experiment.workload.name)) &&
         (experiment.iterations > 1 || experiment.warmup > 0);
}

RATSIM_INLINE void set(Experiment& experiment, std::string_view key, std::string_view text) {
  if (is_setting_key(key)) {
    set(experiment.config, key, text);
    return;
  }
  try {
    if (key == "workload") {
      experiment.workload.name = text;
    } else if (key == "gpus") {
      experiment.workload.gpus = detail::checked_gpus(detail::parse_as<GpuId>(text));
    } else if (key == "size") {
      experiment.workload.size = parse_byte_count(text);
    } else if (key == "iterations") {
      experiment.iterations = detail::parse_as<std::uint32_t>(text);
    } else if (key == "warmup") {
      experiment.warmup = detail::parse_as<std::uint32_t>(text);
    } else if (key == "seeds") {
      experiment.seeds = detail::parse_as<std::uint32_t>(text);
    } else if (key == "redraw") {
      experiment.redraw = parse_flag(text);
    } else if (key == "draw") {
      experiment.workload.draw = detail::parse_as<std::uint32_t>(text);
    } else if (key == "preset") {
      const Config own = std::exchange(experiment.config, preset(text));
      experiment.config.parts = own.parts;
      for (const SettingInfo& info : detail::differences(Config{}, own)) {
        set(experiment.config, info.key, get(own, info.key));
      }
    } else if (key == "method") {
      experiment.method = detail::parse_method(text);
    } else {
      experiment.workload.options[std::string(key)] = text;
    }
  } catch (const InputError& error) {
    throw ConfigError(key, error.what());
  }
}

RATSIM_INLINE std::size_t count_points(const Sweep& sweep) {
  std::size_t count = 1;
  for (const Axis& axis : sweep.axes) {
    if (axis.values.empty()) {
      throw ConfigError(axis.key, "is varied over no values");
    }
    count *= axis.values.size();
    if (count > max_sweep_points) {
      throw InputError(fmt::format("the sweep has more than {} points", max_sweep_points));
    }
  }
  return count;
}

RATSIM_INLINE std::vector<std::string> values_at(const Sweep& sweep, std::size_t point) {
  std::vector<std::string> values(sweep.axes.size());
  for (std::size_t axis = values.size(); axis-- > 0;) {
    const std::vector<std::string>& choices = sweep.axes[axis].values;
    values[axis] = choices[point % choices.size()];
    point /= choices.size();
  }
  return values;
}

RATSIM_INLINE Experiment experiment_at(const Sweep& sweep, std::size_t point) {
  Experiment experiment = sweep.base;
  const std::vector<std::string> values = values_at(sweep, point);
  for (const bool presets : {true, false}) {
    for (std::size_t axis = 0; axis < values.size(); ++axis) {
      if ((sweep.axes[axis].key == "preset") == presets) {
        set(experiment, sweep.axes[axis].key, values[axis]);
      }
    }
  }
  return experiment;
}

namespace detail {

RATSIM_INLINE std::string describe_point(const Sweep& sweep, std::size_t point) {
  std::vector<std::string> values = values_at(sweep, point);
  for (std::size_t axis = 0; axis < values.size(); ++axis) {
    values[axis] = sweep.axes[axis].key + "=" + values[axis];
  }
  return join(values, " ");
}

inline void check_option(const std::string& option, const std::string& value,
                         const WorkloadFactory& factory) {
  const auto found = std::ranges::find(factory.options, option, &WorkloadOption::name);
  if (found == factory.options.end()) {
    std::vector<std::string_view> known(experiment_keys.begin(), experiment_keys.end());
    known.emplace_back("preset");
    if (std::ranges::find(known, option) != known.end() || is_setting_key(option)) {
      throw ConfigError(quote(option), "does not belong among the workload's options");
    }
    for (const WorkloadOption& other : factory.options) {
      known.push_back(other.name);
    }
    std::ranges::transform(all_settings(), std::back_inserter(known), &SettingInfo::key);
    throw ConfigError(quote(option), fmt::format("unknown key; the nearest is {}", nearest(option, known)));
  }
  if (const std::vector<std::string>& values = found->words;
      found->form.empty() && !values.empty() && std::ranges::find(values, value) == values.end()) {
    throw ConfigError(option, fmt::format("{} is not one of {}", quote(value), join(values)));
  }
}

inline void check_experiment(const Experiment& experiment, const WorkloadFactory& factory) {
  checked_count("iterations", experiment.iterations);
  checked_count("seeds", experiment.seeds, max_seeds);
  for (const auto& [option, value] : experiment.workload.options) {
    // Only the file of jobs knows what `JOB:KEY` may be.
    if (option.find(':') == std::string::npos) {
      check_option(option, value, factory);
    }
  }
}

/// The same text for the same value, however it was spelt.
[[nodiscard]] inline std::string usual_spelling(const Experiment& experiment, const std::string& key,
                                                const std::string& value) {
  if (key == "size") {
    return to_string(*experiment.workload.size);
  }
  return is_setting_key(key) ? get(experiment.config, key) : value;
}

}  // namespace detail

RATSIM_INLINE std::vector<std::string> inputs_of(const Sweep& sweep, const WorkloadFactory& factory) {
  const WorkloadSpec& base = sweep.base.workload;
  std::map<std::string, std::vector<std::string>> values = {{"workload", {base.name}}};
  for (const auto& [key, value] : base.options) {
    values[key] = {value};
  }
  for (const Axis& axis : sweep.axes) {
    values[axis.key] = axis.values;
  }
  std::vector<std::string> inputs = values["workload"];
  for (const WorkloadOption& option : factory.options) {
    for (const auto& [key, given] : values) {
      if (key == option.name || key.ends_with(":" + option.name)) {
        std::ranges::copy_if(given, std::back_inserter(inputs),
                             [&](const std::string& value) { return option.names_file(value); });
      }
    }
  }
  return inputs;
}

RATSIM_INLINE void check_sweep(const Sweep& sweep, const WorkloadFactory& factory) {
  static_cast<void>(count_points(sweep));
  detail::check_experiment(sweep.base, factory);
  std::set<std::string> keys;
  Experiment scratch;
  scratch.config.parts = sweep.base.config.parts;
  for (const Axis& axis : sweep.axes) {
    if (!keys.insert(axis.key).second) {
      throw ConfigError(axis.key, "is varied twice");
    }
    std::set<std::string> values;
    for (const std::string& value : axis.values) {
      set(scratch, axis.key, value);
      detail::check_experiment(scratch, factory);
      if (!values.insert(detail::usual_spelling(scratch, axis.key, value)).second) {
        throw ConfigError(axis.key, fmt::format("has the value {} twice", detail::quote(value)));
      }
    }
  }
}

}  // namespace ratsim
