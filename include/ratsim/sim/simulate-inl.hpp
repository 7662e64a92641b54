#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/fabric/clos.hpp"
#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/mmu/detail/buffer_backing.hpp"
#include "ratsim/mmu/mmu_storage.hpp"
#include "ratsim/sim/detail/iterations.hpp"
#include "ratsim/sim/detail/path_balancer.hpp"
#include "ratsim/sim/detail/pod_engine.hpp"
#include "ratsim/sim/detail/scheduler/steps.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/workload/detail/roofline.hpp"
#include "ratsim/workload/detail/survey.hpp"
#include "ratsim/workload/nccl/costs.hpp"
#include "ratsim/workload/pretranslate.hpp"

namespace ratsim {
namespace detail {

/// Gives the result all that the workloads show before they run.
inline void survey_iterations(const Workload& workload, const RunOptions& options, RunResult& result) {
  checked_count("iterations", options.iterations, max_iterations);
  checked_count("warmup", std::max(1U, options.warmup), max_iterations);
  for (const Section& section : workload.sections()) {
    result.sections.push_back({{}, section.name});
  }
  Survey survey(result.config, workload.gpus());
  Draws draws(workload, options);
  Demand demand;
  for (std::uint32_t done = 0; done < options.warmup + options.iterations; ++done, demand.new_pages = 0) {
    if (draws.next()) {
      demand = survey.add(draws.own());
    }
    if (done < options.warmup) {
      continue;
    }
    result.demand += demand;
    result.tokens += draws.own().tokens();
    for (std::size_t at = 0; at < result.sections.size(); ++at) {
      result.sections[at].bytes += draws.own().sections()[at].bytes;
    }
  }
  result.pages = std::ranges::max(survey.pages());
}

RATSIM_INLINE Timing ideal_times(const MmuModel& model, const Workload& workload, const RunResult& translated,
                                 RunOptions options) {
  const std::unique_ptr<PodEngine> pod = make_pod_engine(model, translated.config,
                                                         {.gpus = workload.gpus(),
                                                          .free_translation = true,
                                                          .threads = options.threads,
                                                          .short_cuts = options.short_cuts},
                                                         false);
  options.on_step = {};
  options.per_gpu = false;
  return run_iterations(*pod, Draws(workload, options), translated.demand.requests, options, {});
}

RATSIM_INLINE void add_ideal_times(RunResult& result, const Timing& ideal) {
  result.communication.ideal_time = ideal.communication;
  for (std::size_t at = 0; at < ideal.iterations.size(); ++at) {
    result.iterations[at].ideal_time = ideal.iterations[at].time;
    result.ideal_time += ideal.iterations[at].time;
  }
  for (std::size_t at = 0; at < ideal.sections.size(); ++at) {
    result.sections[at].ideal_time = ideal.sections[at];
  }
}

}  // namespace detail

RATSIM_INLINE Config balance_paths(const Workload& workload, Config config, const MmuModel& model,
                                   std::uint32_t threads) {
  return detail::PathBalancer(workload, model, std::move(config), threads).run();
}

RATSIM_INLINE RunResult run_translated(const MmuModel& model, const Workload& workload, const Config& config,
                                       const RunOptions& options, const BatchObserver& observer) {
  using namespace detail;
  const Config balanced =
      config.multipath.balance ? balance_paths(workload, config, model, options.threads) : config;
  const std::unique_ptr<PodEngine> pod =
      make_pod_engine(model, balanced,
                      {.gpus = workload.gpus(), .threads = options.threads, .short_cuts = options.short_cuts},
                      observer != nullptr);
  if (maps_own_buffers(config)) {
    pod->map_all();
  }
  const Picoseconds lead = pretranslation_lead(config);
  RunResult result;
  result.config = model.config_in_force(balanced);
  result.gpus = workload.gpus();
  result.storage = storage_of(config, workload.gpus(), model);
  survey_iterations(workload, options, result);

  Timing timing =
      run_iterations(*pod, Draws(workload, options, config.pretranslate.lead ? &balanced : nullptr),
                     result.demand.requests, options, observer);
  result.iterations = std::move(timing.iterations);
  for (Comparison& iteration : result.iterations) {
    iteration.time = later(iteration.time - lead, 0_ps);
    result.time += iteration.time;
  }
  for (std::size_t at = 0; at < timing.sections.size(); ++at) {
    result.sections[at].time = timing.sections[at];
  }
  result.communication.time = timing.communication;
  result.stats = std::move(timing.stats);
  result.per_gpu = std::move(timing.per_gpu);
  return result;
}

RATSIM_INLINE RunResult run(const MmuModel& model, const Workload& workload, const Config& config,
                            const RunOptions& options, const BatchObserver& observer) {
  const auto part = [&](double before, double share) {
    RunOptions own = options;
    if (options.on_progress) {
      own.on_progress = [&options, before, share](double done) {
        options.on_progress(before + share * done);
      };
    }
    return own;
  };
  // The run with translation takes from half of the host's time, where requests hit, to nine tenths.
  constexpr double translated = 0.75;
  RunResult result = run_translated(model, workload, config, part(0, translated), observer);
  detail::add_ideal_times(result,
                          detail::ideal_times(model, workload, result, part(translated, 1 - translated)));
  return result;
}

RATSIM_INLINE RunResult run(const Workload& workload, const Config& config, const RunOptions& options) {
  return run(stock_mmu(), workload, config, options);
}

RATSIM_INLINE void validate(const Config& config, const MmuModel& model) {
  // Each part checks its own settings as it is built.
  static_cast<void>(AnyLinkMMU(model, config));
  static_cast<void>(Clos(config, 2));
  static_cast<void>(detail::Steps(config, 0));
  static_cast<void>(detail::pretranslation_lead(config));
  static_cast<void>(nccl::detail::Costs(config));
  static_cast<void>(detail::Roofline(config));
  detail::checked_rate("gpu.issue_bandwidth", config.gpu.issue_bandwidth);
}

}  // namespace ratsim
