// Workloads by name or from files, which are recognised by their content.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "arguments.hpp"
#include "ratsim/study/workload_spec.hpp"

namespace cli {

[[nodiscard]] inline bool is_generator(const std::string& name) { return name == "alltoall"; }

/// `spec` with what the flags say.
[[nodiscard]] ratsim::WorkloadSpec merge_workload(const WorkloadArguments& arguments,
                                                  ratsim::WorkloadSpec spec = {});

/// Reads each file once, so that all the points of a sweep see the same content. Thread-safe.
class Workloads {
 public:
  [[nodiscard]] ratsim::Workload make(const ratsim::WorkloadSpec& spec, const ratsim::Config& config);

  /// Empty for a generator. `-` is standard input.
  [[nodiscard]] const std::string& content(const std::string& name);

  /// Refers to this object.
  [[nodiscard]] ratsim::WorkloadFactory factory();

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> contents_;
  std::set<std::string> noted_;
};

}  // namespace cli
