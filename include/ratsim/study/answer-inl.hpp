#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/study/answer.hpp"
#include "ratsim/study/detail/point_runner.hpp"
#include "ratsim/study/detail/tasks.hpp"
#include "ratsim/study/detail/variations.hpp"

namespace ratsim {
namespace detail {

class Answerer {
 public:
  Answerer(Experiment experiment, const AnswerOptions& options)
      : experiment_(std::move(experiment)), options_(&options), runner_(options.mmu, options.workloads) {}

  [[nodiscard]] Answer run(std::optional<RunResult> first) {
    const std::uint32_t seeds = checked_count("seeds", experiment_.seeds, max_seeds);
    answer_.runs.resize(seeds);
    std::vector<Task> tasks;
    for (std::uint32_t seed = first ? 1 : 0; seed < seeds; ++seed) {
      tasks.push_back({1, [this, seed, seeds](const PointRunner::Tell& tell) {
                         answer_.runs[seed] = runner_.simulate(experiment_, seed, tell,
                                                               std::max(1U, options_->threads / seeds));
                       }});
    }
    if (first) {
      answer_.runs.front() = std::move(*first);
    }
    run_tasks(std::move(tasks), options_->threads, options_->on_progress);
    if (options_->explain) {
      explain();
    }
    return std::move(answer_);
  }

 private:
  struct Trial {
    Variation variation;
    std::optional<std::string> refusal{};
  };

  void explain() {
    // An ample TLB must keep the latency of the real one.
    experiment_.config = with_sized_latencies(experiment_.config);
    std::vector<Trial> trials;
    for (const auto list : {ample_resources, other_assumptions}) {
      for (Variation& variation : list(experiment_.config, options_->mmu)) {
        trials.push_back({std::move(variation)});
      }
    }
    std::vector<Task> tasks;
    tasks.reserve(trials.size());
    for (Trial& trial : trials) {
      tasks.push_back({1, [&](const PointRunner::Tell& tell) { measure(trial, tell); }});
    }
    run_tasks(std::move(tasks), options_->threads, options_->on_progress);
    for (const auto& [variation, refusal] : trials) {
      if (refusal) {
        answer_.refused.push_back({variation.key, variation.value, *refusal});
      } else {
        (variation.resource == Resource::none ? answer_.assumptions : answer_.ample).push_back(variation);
      }
    }
    rank(answer_.ample, [](const Variation& one) { return one.time_change_ns.mean; });
    rank(answer_.assumptions, [](const Variation& one) { return -std::abs(one.added_change_ns.mean); });
  }

  static void rank(std::vector<Variation>& list, double (*order)(const Variation&)) {
    std::ranges::sort(list, {},
                      [order](const Variation& one) { return std::tuple(order(one), one.key, one.value); });
  }

  void measure(Trial& trial, const PointRunner::Tell& tell) {
    Variation& variation = trial.variation;
    Experiment changed = experiment_;
    set(changed.config, variation.key, variation.value);
    std::vector<Times> times;
    try {
      times = runner_.each_seed(changed, tell, 1,
                                [](const RunResult& run) { return Times{run.time, run.ideal_time}; });
    } catch (const InputError& error) {
      trial.refusal = error.what();
      return;
    }
    const auto seeds = std::views::iota(0U, changed.seeds);
    variation.time_change_ns = interval_over(seeds, [&](std::uint32_t seed) {
      return to_nanoseconds(times[seed].time - answer_.runs[seed].time);
    });
    variation.added_change_ns = interval_over(seeds, [&](std::uint32_t seed) {
      return to_nanoseconds(times[seed].added() - answer_.runs[seed].added());
    });
    variation.slowdown = interval_over(times, &Times::slowdown).mean;
  }

  Experiment experiment_;
  const AnswerOptions* options_;
  PointRunner runner_;
  Answer answer_;
};

}  // namespace detail

RATSIM_INLINE Interval Answer::slowdown() const { return detail::interval_over(runs, &RunResult::slowdown); }

RATSIM_INLINE Interval Answer::added_ns() const {
  return detail::interval_over(runs, [](const RunResult& run) { return to_nanoseconds(run.added()); });
}

RATSIM_INLINE Answer answer(const Experiment& experiment, const AnswerOptions& options,
                            std::optional<RunResult> first) {
  if (experiment.method == Method::estimate) {
    throw InputError("an estimate has no seeds and no counts to explain; simulate instead");
  }
  return detail::Answerer(experiment, options).run(std::move(first));
}

}  // namespace ratsim
