// Turns arguments into the library's numbers and settings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arguments.hpp"
#include "notes.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/io/trace_reader.hpp"
#include "trace_input.hpp"

namespace cli {

[[nodiscard]] std::uint32_t parse_count(std::string_view flag, std::string_view text);
/// One or more.
[[nodiscard]] std::uint32_t count_or(std::string_view flag, const std::optional<std::string>& text,
                                     std::uint32_t otherwise);

/// Not checked, since a sweep may yet change what clashes.
[[nodiscard]] ratsim::Config merge_settings(const SettingsArguments& arguments, ratsim::Config config);
[[nodiscard]] ratsim::Config load_settings(const SettingsArguments& arguments);
[[nodiscard]] std::vector<std::string> with_settings_files(std::vector<std::string> files,
                                                           const SettingsArguments& arguments);

/// The reader refers to `input`.
[[nodiscard]] ratsim::TraceReader open_trace(TraceInput& input, const Arguments& arguments,
                                             const ratsim::Config& config);

}  // namespace cli
