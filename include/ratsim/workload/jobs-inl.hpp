#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/workload/detail/changed.hpp"
#include "ratsim/workload/detail/joined.hpp"
#include "ratsim/workload/detail/rounds.hpp"
#include "ratsim/workload/jobs.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline std::shared_ptr<const Workload> placed(const Job& job, TenantId tenant, GpuId gpus) {
  if (!job.on.empty() && job.on.size() != job.workload.gpus()) {
    throw InputError(fmt::format("it has {} GPUs, memory cards included, but is placed on {}",
                                 job.workload.gpus(), job.on.size()));
  }
  const auto on = std::make_shared<const Group>(
      checked_group(job.on.empty() ? checked_group({}, job.workload.gpus()) : job.on, gpus));
  check_time(job.start);
  std::optional<TenantId> own;
  job.workload.for_each_step([&](const StepView& step) {
    if (step.transfer != nullptr &&
        std::exchange(own, step.transfer->tenant).value_or(step.transfer->tenant) != step.transfer->tenant) {
      throw InputError("it has several tenants of its own, and a job is one");
    }
  });
  return changed(job.workload, {gpus, job.start, [on](GpuId gpu) { return (*on)[gpu]; }, tenant});
}

/// Copies `part` to the end of `whole`, as if it were launched when all steps from `previous` on are
/// complete.
inline void append_after(Workload& whole, StepId previous, const Workload& part) {
  std::vector<Dependency> ended;
  for (StepId step = previous; step < whole.size(); ++step) {
    ended.push_back(Dependency(step, Milestone::complete).immediately());
  }
  const Dependency launch = Dependency(whole.add_delay({}, ended)).immediately();
  std::map<Picoseconds, StepId> moments;
  const auto earliest_of = [](const StepView& step) {
    return step.transfer != nullptr ? step.transfer->earliest : step.delay->earliest;
  };
  part.for_each_step([&](const StepView& step) {
    if (!moments.contains(earliest_of(step))) {
      moments[earliest_of(step)] = whole.add_delay({.duration = earliest_of(step)}, {launch});
    }
  });
  const StepId first = whole.size();
  part.for_each_step([&](const StepView& step) {
    std::vector<Dependency> after(step.after.begin(), step.after.end());
    for (Dependency& dependency : after) {
      dependency.step += first;
    }
    if (after.empty() || earliest_of(step) > 0_ps) {
      after.push_back(Dependency(moments[earliest_of(step)]).immediately());
    }
    step.transfer != nullptr ? whole.add(*step.transfer, after) : whole.add_delay(*step.delay, after);
  });
}

}  // namespace detail

RATSIM_INLINE Workload in_turn(std::uint32_t count,
                               const std::function<Workload(std::uint32_t)>& workload_of) {
  Workload whole = workload_of(0);
  if (detail::checked_count("iterations", count) > 1) {
    detail::check_step_count((2.0 + whole.size()) * count);
  }
  for (StepId previous = 0, done = 1; done < count; ++done) {
    detail::append_after(whole, std::exchange(previous, whole.size()), workload_of(done));
  }
  return whole;
}

RATSIM_INLINE Workload side_by_side(const std::vector<Job>& jobs, std::optional<GpuId> gpus) {
  if (jobs.empty() || jobs.size() > UINT16_MAX) {
    throw InputError(fmt::format("there must be from 1 to {} jobs", UINT16_MAX));
  }
  GpuId needed = 2;
  std::set<std::string> names;
  for (const Job& job : jobs) {
    needed = std::max(needed, job.on.empty() ? job.workload.gpus() : std::ranges::max(job.on) + 1);
    if (!names.insert(job.name).second) {
      throw InputError(fmt::format("two jobs are named {}", detail::quote(job.name)));
    }
  }
  const GpuId all = detail::checked_gpus(gpus.value_or(needed));
  std::vector<detail::InnerWorkload> parts;
  parts.reserve(jobs.size());
  for (TenantId tenant = 0; const Job& job : jobs) {
    blaming("job " + detail::quote(job.name),
            [&] { parts.push_back({detail::placed(job, tenant++, all), job.name}); });
  }
  return detail::joined(all, std::move(parts));
}

}  // namespace ratsim
