// run, estimate, sweep and search.
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "python_policy.hpp"
#include "question.hpp"
#include "ratsim/analytic/estimate_by_name.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/report/number_table.hpp"
#include "ratsim/sim/setting_notes.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/study/answer_report.hpp"
#include "ratsim/study/run_options.hpp"
#include "ratsim/study/search.hpp"
#include "ratsim/study/search_report.hpp"
#include "ratsim/study/sweep.hpp"
#include "ratsim/study/sweep_json.hpp"
#include "ratsim/study/sweep_report.hpp"
#include "ratsim/study/sweep_table.hpp"
#include "records.hpp"

namespace ratsim::python {
namespace {

using Axes = std::vector<std::pair<std::string, std::vector<std::string>>>;

Reply run_question(const Question& question, bool explain, bool per_gpu, bool records, bool reports) {
  const PolicyClasses policies(question.l1_policy, question.l2_policy);
  const Experiment experiment = question.experiment();
  validate(experiment.config, policies.model());
  Workloads workloads(question);
  Watcher watcher(experiment.config, records, reports);
  Interrupts interrupts;
  Answer result;
  {
    const py::gil_scoped_release unlocked;
    const WorkloadFactory factory = workloads.factory();
    RunOptions options = run_options(experiment, factory);
    options.threads = policies.threads(question.threads_of_one_run());
    options.on_progress = [&](double /*done*/) { interrupts.check(); };
    options.per_gpu = per_gpu;
    result = answer(experiment,
                    {.explain = explain,
                     .threads = policies.threads(question.threads.value_or(all_cores())),
                     .workloads = factory,
                     .on_progress = [&](const Progress& /*so_far*/) { interrupts.check(); },
                     .mmu = policies.model()},
                    run(policies.model(), factory.make(experiment.workload, experiment.config),
                        experiment.config, options, watcher.observer()));
  }
  Reply reply{with_notes(to_json(result), workloads.notes(notes_on(experiment.config))), summary(result)};
  if (watcher.activity) {
    reply.html = [page = report(result, *watcher.activity, experiment.workload.name)] { return page.html(); };
  }
  if (watcher.records) {
    reply.records = array_of(std::move(*watcher.records));
  }
  return reply;
}

Reply estimate_question(const Question& question) {
  const Experiment experiment = question.experiment();
  validate(experiment.config);
  const Estimate result = estimate_by_name(experiment.workload, experiment.config);
  return {with_notes(to_json(result), notes_on(experiment.config)), summary(result)};
}

/// What a sweep and a search share.
class Grid {
 public:
  Grid(const Question& question, const Axes& axes, const std::optional<std::string>& folder)
      : policies_(question.l1_policy, question.l2_policy), workloads_(question) {
    if (folder && (policies_.any() || question.graph)) {
      throw InputError(
          "folder: could not tell if a Python policy or a Workload had changed since its points were run");
    }
    plan.base = question.experiment();
    for (const auto& [key, values] : axes) {
      plan.axes.push_back({key, values});
    }
    options = {.folder = folder,
               .threads = policies_.threads(question.threads.value_or(all_cores())),
               .workloads = workloads_.factory(),
               .on_progress = [this](const Progress& /*so_far*/) { interrupts_.check(); },
               .mmu = policies_.model()};
  }

  template <class Result>
    requires std::same_as<Result, SweepResult> || std::same_as<Result, SearchResult>
  [[nodiscard]] Reply reply(Result given) {
    const auto result = std::make_shared<const Result>(std::move(given));
    return {with_notes(to_json(*result), workloads_.notes(result->notes)), summary(*result),
            [result, clock = plan.base.config.mmu.clock] { return to_numbers(to_table(*result), clock); },
            [result] { return report(*result).html(); }};
  }

  Sweep plan;
  SweepOptions options;

 private:
  PolicyClasses policies_;
  Workloads workloads_;
  Interrupts interrupts_;
};

Reply sweep_question(const Question& question, const Axes& axes, const std::optional<std::string>& folder) {
  Grid grid(question, axes, folder);
  SweepResult result;
  {
    const py::gil_scoped_release unlocked;
    result = sweep(grid.plan, grid.options);
  }
  for (const std::string& note : notes_on_settings(result)) {
    result.notes.push_back(note);
  }
  return grid.reply(std::move(result));
}

Reply search_question(const Question& question, const Axes& axes, const std::optional<std::string>& folder,
                      double max_slowdown, const std::string& minimise,
                      const std::vector<std::string>& conditions) {
  Grid grid(question, axes, folder);
  const Search plan{grid.plan, max_slowdown,
                    blaming("minimise", [&] { return parse_cost_measure(minimise); }), conditions};
  SearchResult result;
  {
    const py::gil_scoped_release unlocked;
    result = search(plan, grid.options);
  }
  return grid.reply(std::move(result));
}

}  // namespace

void bind_experiments(py::module_& module) {
  module.def("run", run_question);
  module.def("estimate", estimate_question);
  module.def("sweep", sweep_question);
  module.def("search", search_question);
  module.def("axis_values",
             [](const std::string& key, const std::string& text) { return vary(key + "=" + text).values; });
}

}  // namespace ratsim::python
