#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "ratsim/analytic/detail/collective_schedule.hpp"
#include "ratsim/analytic/detail/estimable.hpp"
#include "ratsim/analytic/estimate.hpp"
#include "ratsim/analytic/estimate_result.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/collective.hpp"

namespace ratsim::detail::analytic {

/// `copies` of `size` cross the fabric.
[[nodiscard]] inline Bytes checked_volume(Bytes size, GpuId copies) {
  if (copies > 0 && size > Bytes(UINT64_MAX / copies)) {
    throw InputError("the collective moves more than 2^64 bytes");
  }
  return size * copies;
}

/// The addresses that the phases write. Refuses those beyond the page table.
[[nodiscard]] inline Mapping checked_span(const std::vector<Phase>& phases, TenantId tenant,
                                          const TableLayout& layout) {
  // Scratch memory lies above the output, and is written first.
  const Npa start = phases.back().buffer.start;
  const ReceiveBuffer& highest = phases.front().buffer;
  layout.check(highest.start, highest.size);
  const Bytes padded = checked_volume(highest.stride(), highest.ranks - 1);
  layout.check(highest.start, padded);
  return {.npa = start, .bytes = highest.end() - start, .tenant = tenant};
}

/// Each chunk of the output is padded to a multiple of `alignment`.
[[nodiscard]] inline Estimate estimate_padded(const Collective& shape, Bytes alignment,
                                              const Config& config) {
  const std::vector<Group> groups = checked_groups(shape, checked_gpus(shape.gpus));
  validate(config);
  if (shape.kind == CollectiveKind::broadcast && shape.algorithm == Algorithm::ring) {
    throw InputError("the estimate does not cover a broadcast by ring; simulate instead");
  }
  if (shape.algorithm > Algorithm::ring) {
    throw InputError(fmt::format("the estimate does not cover the {} algorithm; simulate instead",
                                 algorithm_names.at(static_cast<std::size_t>(shape.algorithm))));
  }
  const TableLayout layout(config);
  layout.check(shape.npa, shape.size);
  const std::vector<Fanout> fanouts = fanouts_of(shape, groups, config);
  Schedule slowest;
  GpuId copies = 0;
  // Groups that are placed alike take the same time.
  std::vector<std::vector<Fanout>> seen;
  for (const Group& group : groups) {
    const auto ranks = static_cast<GpuId>(group.size());
    copies += (ranks - 1) * (shape.kind == CollectiveKind::all_reduce ? 2 : 1);
    std::vector<Fanout> placed(ranks);
    std::ranges::transform(group, placed.begin(), [&](GpuId gpu) { return fanouts[gpu]; });
    if (std::ranges::find(seen, placed) == seen.end()) {
      seen.push_back(std::move(placed));
      const std::vector<Phase> phases = phases_of(shape, ranks, alignment, config);
      check_estimable(config, checked_span(phases, shape.tenant, layout));
      if (shape.size > 0_B) {
        slowest.join(schedule_of(shape, group, phases, fanouts, config));
      }
    }
  }
  slowest.pass({nanos(Clock(config.mmu.clock).time(config.gpu.launch_latency))});
  Estimate result = slowest.result();
  result.config = config;
  result.gpus = shape.gpus;
  result.bytes = checked_volume(shape.size, copies);
  return result;
}

}  // namespace ratsim::detail::analytic

namespace ratsim {

RATSIM_INLINE Estimate estimate(const AllToAll& shape, const Config& config) {
  return detail::analytic::estimate_padded(
      {.kind = CollectiveKind::all_to_all, .gpus = shape.gpus, .size = shape.size, .tenant = shape.tenant},
      detail::checked_alignment(shape), config);
}

RATSIM_INLINE Estimate estimate(const Collective& shape, const Config& config) {
  return detail::analytic::estimate_padded(shape, 1_B, config);
}

}  // namespace ratsim
