#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <list>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/report/activity.hpp"
#include "ratsim/study/detail/point_runner.hpp"
#include "ratsim/study/detail/tasks.hpp"
#include "ratsim/study/studies/study.hpp"
#include "ratsim/study/sweep_table.hpp"
#include "ratsim/workload/footprint.hpp"

namespace ratsim::detail {

/// The runs of a study. The study is written again until it asks nothing new. A new question gets null, and
/// is run together with the others before the next time. A point that failed stays null.
class StudyRunner {
 public:
  explicit StudyRunner(StudyOptions options, WorkloadFactory factory = {})
      : options_(std::move(options)), factory_(std::move(factory)) {}

  [[nodiscard]] const Config& config() const { return options_.config; }
  [[nodiscard]] bool simulates(Bytes size) const { return size <= options_.simulate_up_to.value_or(size); }
  [[nodiscard]] Bytes simulated_part_of(Bytes size) const {
    return simulates(size) ? size : *options_.simulate_up_to;
  }

  /// `changes` are `key=value`.
  [[nodiscard]] const PointResult* alltoall(GpuId gpus, Bytes size,
                                            const std::vector<std::string>& changes = {}) {
    std::vector<std::string> all = changes;
    all.emplace_back(simulates(size) ? "method=simulate" : "method=estimate");
    return run({.gpus = gpus, .size = size}, all);
  }

  [[nodiscard]] const PointResult* run(const WorkloadSpec& workload,
                                       const std::vector<std::string>& changes) {
    const Experiment experiment = experiment_of(workload, changes);
    const auto found = std::ranges::find(points_, experiment, &PointResult::experiment);
    if (found == points_.end()) {
      points_.push_back({.point = points_.size(), .experiment = experiment});
      return nullptr;
    }
    return found->ok() ? &*found : nullptr;
  }

  /// Empty until it has been run.
  [[nodiscard]] const Activity& watch(const WorkloadSpec& workload,
                                      const std::vector<std::string>& changes = {}) {
    const Experiment experiment = experiment_of(workload, changes);
    const auto found = std::ranges::find(watched_, experiment, &Watched::experiment);
    return found != watched_.end()
               ? found->activity
               : watched_.emplace_back(Watched{experiment, Activity(experiment.config)}).activity;
  }

  /// At the busiest GPU. It is known at once.
  [[nodiscard]] std::uint64_t pages(const WorkloadSpec& workload, const std::vector<std::string>& changes) {
    const Experiment experiment = experiment_of(workload, changes);
    const auto found = std::ranges::find(pages_, experiment, &std::pair<Experiment, std::uint64_t>::first);
    return found != pages_.end()
               ? found->second
               : pages_
                     .emplace_back(experiment,
                                   std::ranges::max(pages_touched(factory_.make(workload, experiment.config),
                                                                  experiment.config)))
                     .second;
  }

  [[nodiscard]] StudyResult conduct(const std::function<StudyResult(StudyRunner&)>& write) {
    options_.config = options_.mmu.config_in_force(config());
    validate(config(), options_.mmu);
    StudyResult result = write(*this);
    while (run_new()) {
      result = write(*this);
    }
    result.points = points_;
    add_appendix(result);
    return result;
  }

 private:
  struct Watched {
    Experiment experiment;
    Activity activity;
    bool started = false;
  };

  [[nodiscard]] Experiment experiment_of(const WorkloadSpec& workload,
                                         const std::vector<std::string>& changes) const {
    Experiment experiment{.workload = workload, .config = config()};
    for (const std::string& change : changes) {
      set(experiment, change.substr(0, change.find('=')), change.substr(change.find('=') + 1));
    }
    return experiment;
  }

  /// Returns false if there are none.
  bool run_new() {
    constexpr double observer_cost = 5;

    std::vector<Task> tasks;
    tasks.reserve(points_.size() + watched_.size());
    for (PointResult& point : std::span(points_).subspan(std::exchange(answered_, points_.size()))) {
      tasks.push_back({weight_of(point.experiment), [&](const std::function<void(double)>& tell) {
                         point = runner_.run(point.point, point.experiment, tell);
                       }});
    }
    for (Watched& watched : watched_) {
      if (std::exchange(watched.started, true)) {
        continue;
      }
      tasks.push_back(
          {observer_cost * weight_of(watched.experiment), [&](const std::function<void(double)>& tell) {
             const Config& own = watched.experiment.config;
             run_translated(options_.mmu, factory_.make(watched.experiment.workload, own), own,
                            {.on_progress = tell}, observe_each(watched.activity));
           }});
    }
    if (tasks.empty()) {
      return false;
    }
    run_tasks(std::move(tasks), options_.threads, options_.on_progress);
    return true;
  }

  void add_appendix(StudyResult& result) const {
    Report& report = result.report;
    report.add_heading("All runs");
    std::set<std::string> errors;
    for (const PointResult& point : points_) {
      if (!point.ok() && errors.insert(point.error).second) {
        report.add_text(result.notes.emplace_back("Points are missing from the charts: " + point.error));
      }
    }
    report.add_download(
        fmt::format("Download all {} points with their figures and settings (CSV)", points_.size()), "points",
        to_table(points_));
    report.add_settings(config());
  }

  StudyOptions options_;
  WorkloadFactory factory_;
  std::vector<std::pair<Experiment, std::uint64_t>> pages_;
  std::vector<PointResult> points_;
  std::size_t answered_ = 0;
  std::list<Watched> watched_;
  PointRunner runner_{options_.mmu, factory_};
};

}  // namespace ratsim::detail
