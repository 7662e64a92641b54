#pragma once

// Turns arguments into the library's numbers and settings.
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/notes.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/study/sweep_plan.hpp"

namespace ratsim::cli {

/// One or more.
[[nodiscard]] RATSIM_INLINE std::uint32_t count_or(std::string_view flag,
                                                   const std::optional<std::string>& text,
                                                   std::uint32_t otherwise);

/// For one simulation, which more than eight do not speed up.
[[nodiscard]] RATSIM_INLINE std::uint32_t simulation_threads(const Arguments& arguments);

/// `experiment` with the iterations, the warm-up and the seeds that the flags give.
[[nodiscard]] RATSIM_INLINE Experiment with_repeats(const Arguments& arguments, Experiment experiment);

/// Not checked, since a sweep may yet change what clashes.
[[nodiscard]] RATSIM_INLINE Config merge_settings(const Arguments& arguments, Config config);
[[nodiscard]] RATSIM_INLINE Config load_settings(const Arguments& arguments);
[[nodiscard]] RATSIM_INLINE NetworkFile load_network(const std::string& name);
[[nodiscard]] RATSIM_INLINE std::vector<std::string> with_settings_files(std::vector<std::string> files,
                                                                         const SettingsArguments& arguments);

/// `spec` with what the flags say.
[[nodiscard]] RATSIM_INLINE WorkloadSpec merge_workload(const WorkloadArguments& arguments,
                                                        const SettingsArguments& settings,
                                                        WorkloadSpec spec = {});
/// It prints its notes.
[[nodiscard]] RATSIM_INLINE WorkloadLibrary workloads_for(const SettingsArguments& settings);

}  // namespace ratsim::cli
