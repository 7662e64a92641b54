// Workloads by name or from files, which are recognised by their content.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "ratsim/study/generators.hpp"
#include "ratsim/workload/chakra_trace.hpp"
#include "ratsim/workload/imported.hpp"

namespace cli {

/// `spec` with what the flags say.
[[nodiscard]] ratsim::WorkloadSpec merge_workload(const WorkloadArguments& arguments,
                                                  const SettingsArguments& settings,
                                                  ratsim::WorkloadSpec spec = {});

/// Reads each file once, so that all the points of a sweep see the same content. Thread-safe.
class Workloads {
 public:
  explicit Workloads(std::optional<NetworkFile> network) : network_(std::move(network)) {}
  [[nodiscard]] ratsim::Workload make(const ratsim::WorkloadSpec& spec, const ratsim::Config& config);

  /// Empty for a generator and for a Chakra trace. `-` is standard input.
  [[nodiscard]] const std::string& content(const std::string& name);

  /// Every file that has been read, or that a fingerprint has been taken of.
  [[nodiscard]] std::vector<std::string> files();

  /// Refers to this object.
  [[nodiscard]] ratsim::WorkloadFactory factory();

 private:
  /// A trace must fill `network`, if there is one.
  [[nodiscard]] ratsim::Workload open(const ratsim::WorkloadSpec& spec, const ratsim::Config& config,
                                      const NetworkFile* network);
  [[nodiscard]] const std::string& text(const std::string& file);
  [[nodiscard]] std::string fingerprint(const std::string& name);
  [[nodiscard]] ratsim::Imported import(const ratsim::WorkloadSpec& spec, const ratsim::Config& config);
  [[nodiscard]] ratsim::Imported import_chakra(const ratsim::WorkloadSpec& spec, const ratsim::Config& config,
                                               const NetworkFile* network);
  [[nodiscard]] ratsim::Imported import_jobs(const ratsim::WorkloadSpec& spec, const ratsim::Config& config);
  void note_chakra_files(const std::string& name, std::vector<std::string>& files);

  std::optional<NetworkFile> network_;
  std::mutex mutex_;
  std::map<std::string, std::string> contents_;
  std::map<std::pair<std::string, std::optional<std::string>>, ratsim::chakra::Trace> traces_;
  std::set<std::string> files_;
};

/// Whether JSON text is a plan or a file of jobs.
[[nodiscard]] bool is_json_workload(const std::string& text);

}  // namespace cli
