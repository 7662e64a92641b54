#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "ratsim/io/formats/json_workload.hpp"
#include "ratsim/io/jobs_json.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline bool is_jobs_file(WorkloadLibrary& library, const std::string& path) {
  return json_in(library, path).contains("jobs");
}

/// By `JOB:KEY`, as a sweep varies them.
using JobChanges = std::map<std::string, std::string>;

[[nodiscard]] inline Json changed_jobs(Json file, const JobChanges& changes,
                                       const std::vector<WorkloadOption>& options) {
  for (const auto& [name_and_key, value] : changes) {
    const std::string name = name_and_key.substr(0, name_and_key.rfind(':'));
    const std::string key = name_and_key.substr(name.size() + 1);
    Json* job = nullptr;
    for (std::size_t at = 0; file["jobs"].is_array() && at < file["jobs"].size(); ++at) {
      Json& entry = file["jobs"][at];
      job = entry.is_object() && text_of(entry.value("name", Json(fmt::format("job {}", at)))) == name
                ? &entry
                : job;
    }
    if (job == nullptr) {
      throw InputError(fmt::format("no job is named {}", quote(name)));
    }
    if (const auto option = std::ranges::find(options, key, &WorkloadOption::name); option == options.end()) {
      (*job)[key] = value;
    } else if (!job->contains("options") || (*job)["options"].is_object()) {
      (*job)["options"][key] = option->names_file(value) ? std::filesystem::absolute(value).string() : value;
    }
  }
  return file;
}

[[nodiscard]] inline std::vector<JobSpec> jobs_in(WorkloadLibrary& library, const std::string& path,
                                                  const JobChanges& changes = {}) {
  return blaming(shown_path(path), [&] {
    std::vector<JobSpec> jobs =
        jobs_from_json(changed_jobs(json_in(library, path), changes, library.options()),
                       std::filesystem::path(path).parent_path(), library.factory());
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

[[nodiscard]] inline Imported import_jobs(const ImportRequest& request, const JobChanges& changes) {
  WorkloadLibrary& library = *request.library;
  std::vector<JobSpec> jobs = jobs_in(library, request.spec.name, changes);
  for (JobSpec& job : jobs) {
    job.workload.draw = request.spec.draw;
  }
  WorkloadFactory parts = library.factory();
  parts.make = [&](const WorkloadSpec& job, const Config& config) { return library.open_job(job, config); };
  return blaming(request.shown_name(), [&] {
    return Imported{side_by_side(make_jobs(jobs, request.config, parts), request.spec.gpus)};
  });
}

}  // namespace detail

[[nodiscard]] inline WorkloadFormat jobs_format() {
  return {"a file of jobs", detail::is_jobs_file,
          [](OptionReader& given) -> WorkloadFormat::Import {
            return [changes = given.all_with(':')](const ImportRequest& request) {
              return detail::import_jobs(request, changes);
            };
          },
          detail::content_of_jobs};
}

}  // namespace ratsim
