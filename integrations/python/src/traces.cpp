// replay and compare_policies.
#include <algorithm>
#include <concepts>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "array_rows.hpp"
#include "python_policy.hpp"
#include "question.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/io/trace_file.hpp"
#include "ratsim/report/policy_report.hpp"
#include "ratsim/report/run_report.hpp"
#include "ratsim/sim/replayer.hpp"
#include "ratsim/sim/setting_notes.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/study/run_options.hpp"
#include "records.hpp"

namespace ratsim::python {
namespace {

struct Trace {
  /// Empty if it is in `arrays`.
  std::optional<std::string> path;
  Arrays arrays;
  std::string format;
  TraceOptions options;

  [[nodiscard]] std::string name() const { return path.value_or("the arrays"); }

  /// Returns the notes on it and on the settings.
  template <std::invocable<const Arrival&> Take>
  [[nodiscard]] std::vector<std::string> read(const Config& config, Take take) const {
    std::optional<TraceFile> file;
    TraceReader reader = path ? file.emplace(*path, format).read(config, options)
                              : TraceReader(std::make_unique<detail::TraceSource>(
                                                std::make_unique<ArrayRows>(arrays), name(), options),
                                            config, options);
    Interrupts interrupts;
    for (std::uint64_t count = 0; const Arrival& arrival : reader) {
      take(arrival);
      if (++count % 4096 == 0) {
        interrupts.check();
      }
    }
    std::vector<std::string> notes = notes_on(config);
    notes.insert(notes.end(), reader.notes().begin(), reader.notes().end());
    return notes;
  }
};

Reply replay_trace(const Question& question, const Trace& trace, bool per_gpu, bool records, bool reports) {
  const PolicyClasses policies(question.l1_policy, question.l2_policy);
  validate(question.config, policies.model());
  Watcher watcher(question.config, records, reports);
  ReplayResult result;
  std::vector<std::string> notes;
  {
    const py::gil_scoped_release unlocked;
    Replayer replayer(policies.model(), question.config, watcher.observer(),
                      policies.threads(question.threads_of_one_run()));
    notes = trace.read(question.config, [&](const Arrival& arrival) { replayer.add(arrival); });
    result = replayer.finish(per_gpu);
    // The ids count the rows, so each swap puts one record beside its row.
    for (std::size_t row = 0; watcher.records && row < watcher.records->size(); ++row) {
      for (std::vector<Record>& all = *watcher.records; all[row].id != row;) {
        std::swap(all[row], all.at(all[row].id));
      }
    }
  }
  Reply reply{with_notes(to_json(result), notes), summary(result)};
  if (watcher.activity) {
    reply.html = [page = report(result, *watcher.activity, trace.name())] { return page.html(); };
  }
  if (watcher.records) {
    reply.records = array_of(std::move(*watcher.records));
  }
  return reply;
}

/// With no trace, it takes the arrivals of the question's workload.
Reply compare(const Question& question, const Trace* trace, const std::vector<std::uint32_t>& entries,
              std::optional<std::uint32_t> ways, const std::string& index, bool per_station) {
  const PolicyClasses policies(question.l1_policy, question.l2_policy);
  const Experiment experiment = question.experiment();
  validate(question.config);
  Workloads workloads(question);
  Interrupts interrupts;
  const auto check = [&](double /*done*/) { interrupts.check(); };
  AccessLog log(question.config, per_station ? TablePer::station : TablePer::gpu);
  std::vector<std::string> notes;
  PolicyComparison result;
  {
    const py::gil_scoped_release unlocked;
    if (trace != nullptr) {
      notes = trace->read(question.config, [&](const Arrival& arrival) { log.add(arrival); });
    } else {
      const WorkloadFactory factory = workloads.factory();
      RunOptions options = run_options(experiment, factory);
      options.on_progress = check;
      run_translated(stock_mmu(), factory.make(experiment.workload, question.config), question.config,
                     options, observe_each(log));
    }
    result = policies.compare(log, {entries, ways, index, check});
  }
  notes.insert(notes.end(), result.notes.begin(), result.notes.end());
  const Json json = to_json(result);
  return {with_notes(json, workloads.notes(notes)), summary(result),
          [rows = json.at("results")] { return rows; },
          [page = report(result, trace != nullptr ? trace->name() : experiment.workload.name)] {
            return page.html();
          }};
}

}  // namespace

void bind_traces(py::module_& module) {
  py::class_<Trace>(module, "Trace")
      .def(py::init([](std::optional<std::string> path, Arrays arrays, std::string format,
                       std::vector<std::string> columns, std::optional<std::string> addresses,
                       std::size_t reorder_window) {
        Trace trace{
            std::move(path), std::move(arrays), std::move(format), {reorder_window, std::move(columns)}};
        if (addresses) {
          trace.options.addresses = blaming("addresses", [&] { return parse_address_range(*addresses); });
        }
        return trace;
      }));
  module.def("replay", replay_trace);
  module.def("compare_policies", compare);
}

}  // namespace ratsim::python
