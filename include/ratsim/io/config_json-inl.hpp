#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <istream>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/setting_text.hpp"
#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/settings.hpp"
#include "ratsim/core/setup.hpp"
#include "ratsim/io/config_json.hpp"
#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/input_file.hpp"
#include "ratsim/io/json.hpp"

namespace ratsim {
namespace detail {

/// Counts and flags stay JSON's own; everything else is text with its unit.
template <std::regular T>
[[nodiscard]] Json setting_json(std::string_view /*key*/, const T& value) {
  if constexpr (std::integral<T>) {
    return value;
  } else {
    return value_text(value);
  }
}

template <std::regular T>
[[nodiscard]] Json setting_json(std::string_view key, const std::optional<T>& value) {
  return value ? setting_json(key, *value) : Json(word_for_none(key));
}

template <std::regular T>
[[nodiscard]] Json setting_json(std::string_view key, const std::vector<T>& values) {
  Json list = Json::array();
  for (const T& value : values) {
    list.push_back(setting_json(key, value));
  }
  return list;
}

inline void apply_value(Config& config, const std::string& key, const Json& value,
                        std::set<std::string>& seen) {
  if (!seen.insert(key).second) {
    throw InputError(fmt::format("the key {} appears twice", quote(key)));
  }
  set(config, key, text_of(value));
}

/// In the order of `PartSetting::Value`.
[[nodiscard]] inline std::vector<std::pair<std::string_view, PartSetting::Value>> part_types() {
  return {{"count", 0U},           {"flag", false},    {"size", 0_B},
          {"latency", Duration()}, {"ratio", Ratio()}, {"word", std::string()}};
}

/// A file names the types of its parts' settings, so that a program without those parts can still open it.
inline void declare_parts(const Json& types, Config& config) {
  for (const auto& declared : types.items()) {
    const auto known = part_types();
    const auto type =
        std::ranges::find(known, text_of(declared.value()), &decltype(known)::value_type::first);
    if (type == known.end()) {
      throw ConfigError(quote(declared.key()),
                        fmt::format("{} is not a type of setting", quote(text_of(declared.value()))));
    }
    Setup::check_key(declared.key());
    const auto place = std::ranges::lower_bound(config.parts, declared.key(), {}, &PartSetting::key);
    if (place == config.parts.end() || place->key != declared.key()) {
      config.parts.insert(place, {declared.key(), type->second, ""});
    }
  }
}

}  // namespace detail

RATSIM_INLINE Json to_json(const Config& config) {
  Json json = {{"schema_version", config_schema_version}};
  detail::for_each_setting(config, [&](const SettingInfo& info, const auto& value) {
    const std::size_t dot = info.key.find('.');
    json[std::string(info.key.substr(0, dot))][std::string(info.key.substr(dot + 1))] =
        detail::setting_json(info.key, value);
  });
  for (const PartSetting& part : config.parts) {
    json["part_types"][part.key] = detail::part_types()[part.value.index()].first;
  }
  return json;
}

RATSIM_INLINE Config apply_json(const Json& json, Config config) {
  if (!json.is_object()) {
    throw InputError(R"(settings are a JSON object, such as {"l2": {"entries": 32}})");
  }
  detail::check_schema_version(json, config_schema_version);
  if (json.contains("part_types")) {
    detail::declare_parts(detail::object_at(json, "part_types"), config);
  }
  std::set<std::string> seen;
  for (const auto& group : json.items()) {
    if (group.key() == "part_types") {
      continue;
    }
    if (group.value().is_object()) {
      for (const auto& member : group.value().items()) {
        detail::apply_value(config, group.key() + "." + member.key(), member.value(), seen);
      }
    } else if (group.key() != "schema_version") {
      detail::apply_value(config, group.key(), group.value(), seen);
    }
  }
  return config;
}

RATSIM_INLINE Config read_config(std::istream& stream, const std::string& name, const Config& base) {
  const std::string text = detail::read_text(stream, name);
  return blaming(name, [&] { return apply_json(detail::parse_json(text), base); });
}

RATSIM_INLINE Config read_config(const std::filesystem::path& path, const Config& base) {
  std::ifstream stream = open_input(path);
  return read_config(stream, path.string(), base);
}

}  // namespace ratsim
