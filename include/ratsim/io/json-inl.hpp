#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/io/detail/json_checker.hpp"
#include "ratsim/io/json.hpp"

namespace ratsim {

RATSIM_INLINE std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

namespace detail {

RATSIM_INLINE Json parse_json(const std::string& text) {
  JsonChecker::check(text);
  return Json::parse(text, nullptr, true, true);
}

RATSIM_INLINE bool looks_like_json(std::string_view text) {
  for (text = trim(text); text.starts_with("//") || text.starts_with("/*");) {
    const std::string_view closer = text[1] == '/' ? "\n" : "*/";
    text = trim(text.substr(std::min(text.find(closer, 2), text.size() - closer.size()) + closer.size()));
  }
  return text.starts_with('{');
}

RATSIM_INLINE void check_keys(const Json& json, std::span<const std::string_view> keys,
                              std::string_view what) {
  if (!json.is_object()) {
    throw InputError(fmt::format("{} is a JSON object, with keys such as {}", what, keys.front()));
  }
  for (const auto& member : json.items()) {
    if (std::ranges::find(keys, member.key()) == keys.end()) {
      throw ConfigError(quote(member.key()), fmt::format("unknown key of {}; the nearest is {}", what,
                                                         nearest(member.key(), keys)));
    }
  }
}

RATSIM_INLINE const Json& object_at(const Json& json, const char* key) {
  if (!json.at(key).is_object()) {
    throw ConfigError(key, "must be a JSON object");
  }
  return json.at(key);
}

RATSIM_INLINE std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

RATSIM_INLINE void check_schema_version(const Json& object, int current) {
  if (const Json version = object.value("schema_version", Json(current)); version != current) {
    throw ConfigError("schema_version",
                      fmt::format("is {}, and this ratsim reads version {}", quote(version.dump()), current));
  }
}

}  // namespace detail
}  // namespace ratsim
