#pragma once

#include <nlohmann/json.hpp>

#include <span>
#include <string>
#include <string_view>

#include "ratsim/core/linkage.hpp"

namespace ratsim {

/// Keeps its keys in the order in which they were written.
using Json = nlohmann::ordered_json;

/// As a whole file.
[[nodiscard]] RATSIM_INLINE std::string dump(const Json& json);

namespace detail {

/// Allows comments.
[[nodiscard]] RATSIM_INLINE Json parse_json(const std::string& text);

/// Whether an object opens before anything but comments.
[[nodiscard]] RATSIM_INLINE bool looks_like_json(std::string_view text);

/// Refuses anything but an object that has only these keys.
RATSIM_INLINE void check_keys(const Json& json, std::span<const std::string_view> keys,
                              std::string_view what);

[[nodiscard]] RATSIM_INLINE const Json& object_at(const Json& json, const char* key);

/// A string without its quotes, and anything else as it is written.
[[nodiscard]] RATSIM_INLINE std::string text_of(const Json& value);

/// A version that is left out is taken to be the current one.
RATSIM_INLINE void check_schema_version(const Json& object, int current);

}  // namespace detail
}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/json-inl.hpp"
#endif
