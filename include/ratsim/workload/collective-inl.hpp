#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/collective.hpp"
#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/detail/phased_collective.hpp"
#include "ratsim/workload/nccl/library.hpp"

namespace ratsim {
namespace detail {

RATSIM_INLINE std::vector<Group> checked_groups(const Collective& shape, GpuId gpus) {
  if (shape.kind == CollectiveKind::all_to_all &&
      (shape.algorithm == Algorithm::ring || shape.algorithm == Algorithm::in_switch)) {
    throw InputError(fmt::format("an All-to-All has no {} algorithm",
                                 algorithm_names.at(static_cast<std::size_t>(shape.algorithm))));
  }
  std::vector<Group> groups = checked_groups(shape.groups, gpus);
  for (const Group& group : groups) {
    if (shape.root >= group.size()) {
      throw InputError(
          fmt::format("the root is rank {}, but its group has {} GPUs", shape.root, group.size()));
    }
  }
  return groups;
}

RATSIM_INLINE Npa scratch_of(const Collective& shape, const Config& config) {
  check_npa_range(shape.npa, shape.size);
  return Npa{} + round_up(shape.npa + shape.size - Npa{}, std::max(config.mmu.page_size, 1_B));
}

}  // namespace detail

RATSIM_INLINE Frontier add_collective(Workload& workload, const Collective& shape, const Config& config,
                                      Frontier after) {
  const Npa scratch = detail::scratch_of(shape, config);
  if (shape.algorithm == Algorithm::nccl) {
    nccl::detail::Library library(workload, config, shape.nccl_buffers, shape.tenant, scratch + shape.size);
    for (const Group& group : detail::checked_groups(shape, workload.gpus())) {
      after = library.add({shape.kind, group, shape.size, shape.root, scratch, shape.npa}, std::move(after));
    }
    return after;
  }
  detail::Rounds rounds(workload, shape.tenant, std::move(after));
  const bool hierarchical = shape.algorithm > Algorithm::ring;
  const std::vector<Tier> tiers = hierarchical ? detail::tiers_of(config) : std::vector<Tier>();
  for (const Group& group : detail::checked_groups(shape, workload.gpus())) {
    const detail::RankGrid grid(group, tiers, shape.algorithm == Algorithm::ring);
    if (const std::optional<GpuId> unit = grid.uneven_tier()) {
      throw InputError(fmt::format(
          "a hierarchical collective needs equally many of its GPUs in each unit of {} that it spans",
          *unit));
    }
    detail::PhasedCollective(rounds, grid, shape.npa, scratch,
                             detail::switch_gpus_for(shape.algorithm, config))
        .add(shape.kind, shape.size, group[shape.root]);
  }
  return std::move(rounds).frontier();
}

RATSIM_INLINE Workload collective(const Collective& shape, const Config& config) {
  Workload workload(shape.gpus);
  add_collective(workload, shape, config);
  return workload;
}

}  // namespace ratsim
