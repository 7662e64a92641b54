// Turns arguments into the library's settings and workloads.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "arguments.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/workload/workload.hpp"

namespace cli {

[[nodiscard]] std::uint32_t parse_count(std::string_view flag, std::string_view text);
[[nodiscard]] ratsim::Config load_settings(const SettingsArguments& arguments);
[[nodiscard]] ratsim::Workload load_workload(const WorkloadArguments& arguments,
                                             const ratsim::Config& config);
void print_notes(const std::vector<std::string>& notes);

}  // namespace cli
