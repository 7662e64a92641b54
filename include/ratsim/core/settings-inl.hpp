#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/setting_text.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/core/setting_list.hpp"
#include "ratsim/core/settings.hpp"

namespace ratsim {

RATSIM_INLINE std::vector<SettingInfo> all_settings() { return all_settings(Config{}); }

RATSIM_INLINE std::vector<SettingInfo> all_settings(const Config& config) {
  std::vector<SettingInfo> infos;
  detail::for_each_setting(config,
                           [&](const SettingInfo& info, const auto& /*value*/) { infos.push_back(info); });
  return infos;
}

namespace detail {

[[noreturn]] inline void refuse_key(const Config& config, std::string_view key) {
  std::vector<std::string_view> keys;
  for (const SettingInfo& info : all_settings(config)) {
    keys.push_back(info.key);
  }
  throw ConfigError(quote(key), fmt::format("unknown setting; the nearest is {}", nearest(key, keys)));
}

}  // namespace detail

RATSIM_INLINE bool is_setting_key(std::string_view key) {
  // A job's name, in a sweep, may have a dot too.
  return key.find('.') != std::string_view::npos && key.find(':') == std::string_view::npos;
}

RATSIM_INLINE void set(Config& config, std::string_view key, std::string_view text) {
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
    detail::refuse_key(config, key);
  }
}

RATSIM_INLINE std::string_view key_of(std::string_view assignment) {
  return detail::trim(assignment.substr(0, assignment.find('=')));
}

RATSIM_INLINE void set(Config& config, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(fmt::format("{} is not KEY=VALUE, such as l2.entries=32", detail::quote(assignment)));
  }
  set(config, key_of(assignment), assignment.substr(equals + 1));
}

RATSIM_INLINE std::string get(const Config& config, std::string_view key) {
  std::optional<std::string> text;
  detail::for_each_setting(config, [&](const SettingInfo& info, const auto& value) {
    if (info.key == key) {
      text = detail::setting_text(key, value);
    }
  });
  if (!text) {
    detail::refuse_key(config, key);
  }
  return *text;
}

namespace detail {

RATSIM_INLINE std::vector<SettingInfo> differences(const Config& a, const Config& b) {
  std::vector<std::string> texts;
  for_each_setting(
      a, [&](const SettingInfo& info, const auto& value) { texts.push_back(setting_text(info.key, value)); });
  texts.resize(texts.size() - a.parts.size());
  std::vector<SettingInfo> differing;
  for_each_setting(b, [&, at = texts.begin()](const SettingInfo& info, const auto& value) mutable {
    if (at == texts.end()) {
      return;
    }
    if (setting_text(info.key, value) != *at++) {
      differing.push_back(info);
    }
  });
  return differing;
}

}  // namespace detail
}  // namespace ratsim
