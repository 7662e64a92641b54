#pragma once

#include <filesystem>
#include <istream>
#include <string>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/io/json.hpp"

namespace ratsim {

inline constexpr int config_schema_version = 1;

[[nodiscard]] RATSIM_INLINE Json to_json(const Config& config);

/// Returns `config` with the settings that `json` names, which may be any subset.
[[nodiscard]] RATSIM_INLINE Config apply_json(const Json& json, Config config = {});

/// `name` stands for the stream in messages.
[[nodiscard]] RATSIM_INLINE Config read_config(std::istream& stream, const std::string& name,
                                               const Config& base = {});

[[nodiscard]] RATSIM_INLINE Config read_config(const std::filesystem::path& path, const Config& base = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/config_json-inl.hpp"
#endif
