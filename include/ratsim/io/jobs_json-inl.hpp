#pragma once

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "ratsim/io/generate.hpp"
#include "ratsim/io/jobs_json.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/workload/collective_options.hpp"
#include "ratsim/workload/generators.hpp"
#include "ratsim/workload/jobs.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline JobSpec job_from_json(const Json& json, const std::filesystem::path& folder,
                                           const WorkloadFactory& factory) {
  constexpr std::array<std::string_view, 9> keys = {"name", "workload", "gpus",       "size",  "options",
                                                    "on",   "start",    "iterations", "redraw"};
  check_keys(json, keys, "a job");
  JobSpec job;
  WorkloadSpec& workload = job.workload;
  const auto read = [&](const char* key, auto& value, auto parse) {
    if (json.contains(key)) {
      value = blaming(key, [&] { return parse(text_of(json[key])); });
    }
  };
  const auto beside = [&](const std::string& path) { return (folder / path).string(); };
  if (!json.contains("workload")) {
    throw ConfigError("workload", "is missing");
  }
  read("workload", workload.name,
       [&](const std::string& name) { return is_generator(name) ? name : beside(name); });
  read("name", job.name, valid_utf8);
  read("gpus", workload.gpus, parse_as<GpuId>);
  read("size", workload.size, parse_byte_count);
  read("on", job.on, parse_group);
  read("iterations", job.iterations, parse_count);
  read("redraw", job.redraw, parse_flag);
  read("start", job.start,
       [](const std::string& text) { return text == "0" ? Duration(0_ns) : parse_duration(text); });
  if (!workload.gpus && !job.on.empty() && is_generator(workload.name)) {
    workload.gpus = static_cast<GpuId>(job.on.size());
  }
  if (json.contains("options")) {
    for (const auto& option : object_at(json, "options").items()) {
      const std::string value = text_of(option.value());
      const auto known = std::ranges::find(factory.options, option.key(), &WorkloadOption::name);
      workload.options[option.key()] =
          known != factory.options.end() && known->names_file(value) ? beside(value) : value;
    }
  }
  return job;
}

}  // namespace detail

RATSIM_INLINE std::vector<JobSpec> jobs_from_json(const Json& json, const std::filesystem::path& folder,
                                                  const WorkloadFactory& factory) {
  detail::check_keys(json, std::array<std::string_view, 2>{"jobs", "schema_version"}, "a file of jobs");
  detail::check_schema_version(json, jobs_schema_version);
  if (!json.contains("jobs") || !json["jobs"].is_array()) {
    throw ConfigError("jobs", "must be a list");
  }
  std::vector<JobSpec> jobs;
  for (const Json& entry : json["jobs"]) {
    const std::size_t index = jobs.size();
    JobSpec& job = jobs.emplace_back(blaming(fmt::format("jobs[{}]", index),
                                             [&] { return detail::job_from_json(entry, folder, factory); }));
    job.name = job.name.empty() ? fmt::format("job {}", index) : job.name;
  }
  return jobs;
}

RATSIM_INLINE std::vector<Job> make_jobs(const std::vector<JobSpec>& specs, const Config& config,
                                         const WorkloadFactory& factory) {
  std::vector<Job> jobs;
  jobs.reserve(specs.size());
  for (const JobSpec& spec : specs) {
    const bool redraws = spec.redraw || always_redraws(spec.workload.name);
    Workload workload = blaming("job " + detail::quote(spec.name), [&] {
      return in_turn(spec.iterations, [&](std::uint32_t iteration) {
        WorkloadSpec drawn = spec.workload;
        // Seeds and a run's iterations take the lower bits.
        drawn.draw += redraws ? std::uint64_t{iteration} << 44U : 0;
        return factory.make(drawn, config);
      });
    });
    jobs.push_back({spec.name, std::move(workload), spec.on, detail::checked_clock(config).time(spec.start)});
  }
  return jobs;
}

}  // namespace ratsim
