// The arguments that most calls share.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "bindings.hpp"
#include "ratsim/core/cores.hpp"
#include "ratsim/io/open_workload.hpp"
#include "ratsim/study/sweep_plan.hpp"

namespace ratsim::python {

struct Question {
  Config config;
  /// What an `Axis` can name beside the settings, such as `workload` and `gpus`.
  std::map<std::string, std::string> keys;
  /// In place of a name.
  std::shared_ptr<const Workload> graph;
  py::object l1_policy;
  py::object l2_policy;
  std::optional<std::uint32_t> threads;

  [[nodiscard]] Experiment experiment() const {
    Experiment experiment{.config = config};
    for (const auto& [key, text] : keys) {
      set(experiment, key, text);
    }
    return experiment;
  }

  /// More than eight do not speed one simulation up.
  [[nodiscard]] std::uint32_t threads_of_one_run() const {
    return threads.value_or(std::min(all_cores(), 8U));
  }
};

/// Opens a question's workloads, and keeps their notes.
class Workloads {
 public:
  explicit Workloads(const Question& question) : graph_(question.graph) {}

  /// It refers to this object.
  [[nodiscard]] WorkloadFactory factory() {
    if (!graph_) {
      return library_.factory();
    }
    return {.make =
                [this](const WorkloadSpec& spec, const Config& /*config*/) {
                  if (spec.gpus || spec.size || !spec.options.empty()) {
                    throw InputError("a Workload has its shape already, and takes no gpus, size or options");
                  }
                  return *graph_;
                },
            .options = {},
            .fingerprint = [](const std::string& name) { return name; }};
  }

  /// With `others`, each once.
  [[nodiscard]] std::vector<std::string> notes(const std::vector<std::string>& others) {
    add(others);
    return {notes_.begin(), notes_.end()};
  }

 private:
  void add(const std::vector<std::string>& notes) {
    const std::scoped_lock lock(mutex_);
    notes_.insert(notes.begin(), notes.end());
  }

  std::shared_ptr<const Workload> graph_;
  std::mutex mutex_;
  std::set<std::string> notes_;
  WorkloadLibrary library_ =
      workload_library({.on_notes = [this](const std::vector<std::string>& notes) { add(notes); }});
};

}  // namespace ratsim::python
