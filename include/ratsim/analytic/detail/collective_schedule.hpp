#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "ratsim/analytic/detail/direct_schedule.hpp"
#include "ratsim/analytic/detail/ring_schedule.hpp"

namespace ratsim::detail::analytic {

/// What each GPU of the pod sends in a round.
[[nodiscard]] inline std::vector<Fanout> fanouts_of(const Collective& shape, const std::vector<Group>& groups,
                                                    const Config& config) {
  const Placement placement(config);
  std::vector<Fanout> fanouts(shape.gpus);
  for (const Group& group : groups) {
    Group sorted = group;
    std::ranges::sort(sorted);
    for (std::size_t rank = 0; rank < group.size() && group.size() > 1; ++rank) {
      const GpuId gpu = group[rank];
      if (shape.algorithm == Algorithm::ring) {
        fanouts[gpu].peers[placement.between(gpu, group[(rank + 1) % group.size()])] = 1;
      } else if (shape.kind != CollectiveKind::broadcast || rank == shape.root) {
        fanouts[gpu] = placement.to_all(sorted, gpu);
      }
    }
  }
  placement.share_uplinks(fanouts);
  return fanouts;
}

/// The phases of `CollectiveRounds`, with each chunk of the output padded to a multiple of `alignment`.
[[nodiscard]] inline std::vector<Phase> phases_of(const Collective& shape, GpuId ranks, Bytes alignment,
                                                  const Config& config) {
  using enum CollectiveKind;
  const GpuId chunks = shape.kind == broadcast ? 1 : ranks;
  // One receiver stands for all that are placed alike, so every rank is taken to write at least a byte.
  const Bytes size = shape.algorithm == Algorithm::ring ? shape.size : std::max(shape.size, 1_B * chunks);
  const ReceiveBuffer output{shape.npa, size, chunks, alignment};
  if (shape.kind != all_reduce && shape.kind != reduce_scatter) {
    return {{.buffer = output, .copies_own = shape.kind != broadcast}};
  }
  // Directly, each rank has a slot of the receiver's share. A ring passes the chunks as they lie.
  const Bytes slots = shape.algorithm == Algorithm::ring ? shape.size : output.largest_chunk() * ranks;
  const Phase scatter{.buffer = {scratch_of(shape, config), slots, ranks}, .reduces = true};
  if (shape.kind == reduce_scatter) {
    return {scatter};
  }
  return {scatter, {.buffer = output, .earlier = scatter.buffer}};
}

[[nodiscard]] inline Schedule schedule_of(const Collective& shape, const Group& group,
                                          const std::vector<Phase>& phases,
                                          const std::vector<Fanout>& fanouts, const Config& config) {
  if (shape.algorithm == Algorithm::ring && group.size() > 1) {
    RingSchedule ring(group, fanouts, config);
    for (const Phase& phase : phases) {
      ring.add(phase);
    }
    return ring.schedule();
  }
  Schedule schedule;
  for (const Phase& phase : phases) {
    if (shape.kind == CollectiveKind::broadcast) {
      add_broadcast(schedule, phase.buffer, fanouts[group[shape.root]], config);
    } else {
      add_all_pairs(schedule, phase, group, fanouts, config);
    }
  }
  return schedule;
}

}  // namespace ratsim::detail::analytic
