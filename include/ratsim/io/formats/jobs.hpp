#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <string>
#include <vector>

#include "ratsim/io/formats/json_workload.hpp"
#include "ratsim/io/jobs_json.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline bool is_jobs_file(WorkloadLibrary& library, const std::string& path) {
  return json_in(library, path).contains("jobs");
}

[[nodiscard]] inline std::vector<JobSpec> jobs_in(WorkloadLibrary& library, const std::string& path) {
  return blaming(shown_path(path), [&] {
    std::vector<JobSpec> jobs =
        jobs_from_json(json_in(library, path), std::filesystem::path(path).parent_path(), library.factory());
    for (const JobSpec& job : jobs) {
      if (const WorkloadFormat* format = library.format_of(job.workload.name);
          format != nullptr && format->recognises == is_jobs_file) {
        throw InputError(fmt::format("{}: a job cannot be a file of jobs", job.workload.name));
      }
    }
    return jobs;
  });
}

/// The file's text, and then what it takes from other files.
[[nodiscard]] inline std::string content_of_jobs(WorkloadLibrary& library, const std::string& path) {
  std::string all = library.text(path);
  for (const JobSpec& job : jobs_in(library, path)) {
    all += library.fingerprint(job.workload.name);
    for (const WorkloadOption& option : library.options()) {
      const auto given = job.workload.options.find(option.name);
      all += given != job.workload.options.end() && option.names_file(given->second)
                 ? library.text(given->second)
                 : "";
    }
  }
  return all;
}

[[nodiscard]] inline Imported import_jobs(const ImportRequest& request) {
  WorkloadLibrary& library = *request.library;
  const std::vector<JobSpec> jobs = jobs_in(library, request.spec.name);
  WorkloadFactory parts = library.factory();
  parts.make = [&](const WorkloadSpec& job, const Config& config) { return library.open_job(job, config); };
  return blaming(request.shown_name(), [&] {
    return Imported{side_by_side(make_jobs(jobs, request.config, parts), request.spec.gpus)};
  });
}

}  // namespace detail

[[nodiscard]] inline WorkloadFormat jobs_format() {
  return {"a file of jobs", detail::is_jobs_file,
          [](OptionReader& /*given*/) -> WorkloadFormat::Import { return detail::import_jobs; },
          detail::content_of_jobs};
}

}  // namespace ratsim
