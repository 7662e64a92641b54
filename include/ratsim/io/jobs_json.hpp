#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "ratsim/core/clock.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/io/generate.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/jobs.hpp"
#include "ratsim/workload/workload_spec.hpp"

namespace ratsim {

inline constexpr int jobs_schema_version = 1;

/// One entry of a file of jobs.
struct JobSpec {
  std::string name{};
  WorkloadSpec workload{};
  Group on{};
  Duration start = 0_ns;
  /// Each starts when the one before has ended, and with `redraw` has other seeds.
  std::uint32_t iterations = 1;
  bool redraw = false;
};

/// Files that the jobs name are taken from `folder`.
[[nodiscard]] RATSIM_INLINE std::vector<JobSpec> jobs_from_json(const Json& json,
                                                                const std::filesystem::path& folder = {},
                                                                const WorkloadFactory& factory = {});

[[nodiscard]] RATSIM_INLINE std::vector<Job> make_jobs(const std::vector<JobSpec>& specs,
                                                       const Config& config,
                                                       const WorkloadFactory& factory = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/jobs_json-inl.hpp"
#endif
