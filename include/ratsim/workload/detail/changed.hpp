#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ratsim/workload/workload.hpp"

namespace ratsim::detail {

/// What becomes of each step of a workload.
struct StepChange {
  /// Of the result.
  GpuId gpus = 0;
  Picoseconds later_by{};
  std::function<GpuId(GpuId)> place = std::identity();
  std::optional<TenantId> tenant{};
};

inline void add_changed(Workload& result, const StepView& step, const StepChange& change) {
  const std::vector<Dependency> after(step.after.begin(), step.after.end());
  if (step.transfer == nullptr) {
    result.add_delay(
        {change.place(step.delay->gpu), step.delay->duration, step.delay->earliest + change.later_by}, after);
    return;
  }
  Transfer moved = *step.transfer;
  moved.source = change.place(moved.source);
  moved.destination = change.place(moved.destination);
  moved.tenant = change.tenant.value_or(moved.tenant);
  moved.earliest += change.later_by;
  result.add(moved, after);
}

/// The result has the same parts, so it is produced if `workload` is.
[[nodiscard]] inline std::shared_ptr<const Workload> changed(const Workload& workload,
                                                             const StepChange& change) {
  auto producer = [reader = Workload::Reader(workload), change](Workload& result) mutable {
    if (!reader.done()) {
      reader.read([&](const StepView& step) { add_changed(result, step, change); },
                  [&](const std::shared_ptr<const Workload>& inner) {
                    result.add_workload(changed(*inner, change));
                  });
    }
    return !reader.done();
  };
  if (workload.is_produced()) {
    return std::make_shared<const Workload>(change.gpus, producer);
  }
  const auto result = std::make_shared<Workload>(change.gpus);
  producer(*result);
  return result;
}

}  // namespace ratsim::detail
