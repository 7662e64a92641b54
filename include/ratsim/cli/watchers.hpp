#pragma once

// The files of a run or a replay that need to see every request.
#include <functional>
#include <optional>
#include <ostream>
#include <string>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/cli/outputs.hpp"
#include "ratsim/io/binary_trace.hpp"
#include "ratsim/io/request_writers.hpp"
#include "ratsim/report/run_report.hpp"
#include "ratsim/report/timeline.hpp"
#include "ratsim/sim/observer.hpp"
#include "ratsim/study/answer_report.hpp"

namespace ratsim::cli {

class Watchers {
 public:
  Watchers(const OutputArguments& out, Outputs& outputs, const Config& config,
           const Workload* workload = nullptr)
      : report_(outputs.open("--report", out.report)),
        timeline_file_(outputs.open("--timeline", out.timeline)) {
    if (std::ostream* stream = outputs.open("--requests", out.requests)) {
      requests_.emplace(*stream);
    }
    if (std::ostream* stream = outputs.open("--trace", out.trace)) {
      if (out.trace_format == "binary") {
        binary_trace_.emplace(*stream);
      } else {
        trace_.emplace(*stream);
      }
    }
    if (report_ != nullptr) {
      activity_.emplace(config);
    }
    if (timeline_file_ != nullptr) {
      const TimelineOptions usual;
      timeline_.emplace(
          config, workload,
          TimelineOptions{.gpus = count_or("--timeline-gpus", out.timeline_gpus, usual.gpus),
                          .slices = count_or("--timeline-slices", out.timeline_slices, usual.slices)});
    }
  }

  /// Empty if no file needs the requests.
  [[nodiscard]] BatchObserver observer() {
    return requests_ || trace_ || binary_trace_ || activity_ || timeline_ ? observe_each(*this)
                                                                          : BatchObserver();
  }

  void operator()(const Completion& completion, GpuId destination) {
    const auto tell = [&](auto& watcher) {
      if (watcher) {
        (*watcher)(completion, destination);
      }
    };
    tell(requests_);
    tell(trace_);
    tell(binary_trace_);
    tell(activity_);
    tell(timeline_);
  }

  void operator()(const StepEvent& event) {
    if (timeline_) {
      (*timeline_)(event);
    }
  }

  template <class Result>
    requires std::same_as<Result, Answer> || std::same_as<Result, ReplayResult>
  void finish(const Result& result, const std::string& name) {
    if (binary_trace_) {
      binary_trace_->finish();
    }
    if (activity_) {
      *report_ << report(result, *activity_, name == "-" ? "standard input" : name).html();
    }
    if (timeline_) {
      timeline_->write(*timeline_file_);
      if (timeline_->cut_short()) {
        print_notes({"the timeline is cut short; --timeline-slices and --timeline-gpus raise its limits"});
      }
    }
  }

 private:
  std::ostream* report_;
  std::ostream* timeline_file_;
  std::optional<RequestWriter> requests_;
  std::optional<TraceWriter> trace_;
  std::optional<BinaryTraceWriter> binary_trace_;
  std::optional<Activity> activity_;
  std::optional<Timeline> timeline_;
};

}  // namespace ratsim::cli
