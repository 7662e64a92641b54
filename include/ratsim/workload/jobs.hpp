#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {

struct Job {
  std::string name;
  Workload workload;
  /// The pod's GPU for each of the workload's. By default they are the same, so jobs share GPUs.
  Group on{};
  Picoseconds start{};
};

/// One workload that runs `count` of them, each when the one before has ended. They must have the same GPUs.
[[nodiscard]] RATSIM_INLINE Workload in_turn(std::uint32_t count,
                                             const std::function<Workload(std::uint32_t)>& workload_of);

/// One workload in which job i is tenant i, and is a section. By default the pod has just enough GPUs.
[[nodiscard]] RATSIM_INLINE Workload side_by_side(const std::vector<Job>& jobs,
                                                  std::optional<GpuId> gpus = std::nullopt);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/jobs-inl.hpp"
#endif
