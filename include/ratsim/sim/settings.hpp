#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/sim/detail/setting_list.hpp"
#include "ratsim/sim/detail/setting_text.hpp"

// Settings by name, as the command line and files give them.
namespace ratsim {

[[nodiscard]] inline std::vector<SettingInfo> all_settings() {
  std::vector<SettingInfo> infos;
  const Config config;
  detail::for_each_setting(config,
                           [&](const SettingInfo& info, const auto& /*value*/) { infos.push_back(info); });
  return infos;
}

namespace detail {

[[noreturn]] inline void refuse_key(std::string_view key) {
  std::vector<std::string_view> keys;
  for (const SettingInfo& info : all_settings()) {
    keys.push_back(info.key);
  }
  throw ConfigError(quote(key), fmt::format("unknown setting; the nearest is {}", nearest(key, keys)));
}

}  // namespace detail

/// Sets one value from text, such as `set(config, "l1.latency", "40ns")`. Whether it suits the other
/// settings is checked when they are used, or by `validate`.
inline void set(Config& config, std::string_view key, std::string_view text) {
  bool found = false;
  detail::for_each_setting(config, [&](const SettingInfo& info, auto& value) {
    if (info.key == key) {
      found = true;
      try {
        detail::read_setting(key, detail::trim(text), value);
      } catch (const InputError& error) {
        throw ConfigError(key, error.what());
      }
    }
  });
  if (!found) {
    detail::refuse_key(key);
  }
}

/// The same from `key=value`.
inline void set(Config& config, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(fmt::format("{} is not KEY=VALUE, such as l2.entries=32", detail::quote(assignment)));
  }
  set(config, detail::trim(assignment.substr(0, equals)), assignment.substr(equals + 1));
}

/// One value as text that `set` reads back.
[[nodiscard]] inline std::string get(const Config& config, std::string_view key) {
  std::optional<std::string> text;
  detail::for_each_setting(config, [&](const SettingInfo& info, const auto& value) {
    if (info.key == key) {
      text = detail::setting_text(key, value);
    }
  });
  if (!text) {
    detail::refuse_key(key);
  }
  return *text;
}

[[nodiscard]] inline Config preset(std::string_view name) {
  if (name != "paper") {
    throw InputError(fmt::format("{} is not a preset; the presets are: paper", detail::quote(name)));
  }
  return {};
}

[[nodiscard]] constexpr std::string_view to_string(Origin origin) {
  constexpr std::array<std::string_view, 3> names = {"paper", "UALink", "assumed"};
  return names.at(static_cast<std::size_t>(origin));
}

/// Where a setting's value comes from: its origin, or `changed` if it is not the preset's.
[[nodiscard]] inline std::string_view source_of(const Config& config, const SettingInfo& info) {
  return get(config, info.key) == get(Config{}, info.key) ? to_string(info.origin) : "changed";
}

}  // namespace ratsim
