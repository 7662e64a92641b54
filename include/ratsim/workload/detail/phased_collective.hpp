#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/workload/detail/collective_phase.hpp"
#include "ratsim/workload/detail/packed_exchange.hpp"
#include "ratsim/workload/detail/rank_grid.hpp"

namespace ratsim::detail {

/// One group's collective, as a phase along each axis of its grid. Reductions go outwards and gathers
/// inwards, so that the slowest tier carries the least.
class PhasedCollective {
 public:
  /// With `switch_gpus`, a phase under one switch runs in that.
  PhasedCollective(Rounds& rounds, const RankGrid& grid, Npa output, Npa scratch,
                   std::optional<GpuId> switch_gpus)
      : rounds_(&rounds), grid_(&grid), output_(output), scratch_(scratch), switch_gpus_(switch_gpus) {}

  /// `size` is the larger of one GPU's input and output. `root` is the GPU that a broadcast comes from.
  void add(CollectiveKind kind, Bytes size, GpuId root) {
    using enum CollectiveKind;
    if (kind == all_reduce && grid_->axes().size() == 1) {
      if (Phase only = phase_of(0, grid_->axes().front(), output_, size);
          only.style() == Phase::Style::in_switch) {
        only.all_reduce_in_switch(scratch_);
        return;
      }
    }
    if (kind == all_to_all) {
      add_all_to_all(std::vector(grid_->size(), size));
    } else if (kind == broadcast) {
      add_broadcast(size, grid_->place_of(root));
    }
    if (kind == reduce_scatter || kind == all_reduce) {
      add_reduce_scatter(size);
    }
    if (kind == all_gather || kind == all_reduce) {
      add_all_gather(size, kind == all_gather);
    }
  }

  /// `held` has the input of each place in the grid. In each phase a GPU cuts all that it holds evenly.
  void add_all_to_all(std::vector<Bytes> held) {
    // Phases write to output and scratch in turn, and the last to the output.
    bool to_output = grid_->axes().size() % 2 == 1;
    for (const Axis& axis : grid_->axes()) {
      for (const GpuId start : grid_->line_starts(axis)) {
        exchange(start, axis, to_output ? output_ : scratch_, held);
      }
      to_output = !to_output;
    }
  }

 private:
  using Axis = RankGrid::Axis;

  [[nodiscard]] Phase phase_of(GpuId start, const Axis& axis, Npa npa, Bytes size) const {
    using enum Phase::Style;
    Group line = grid_->line(start, axis);
    const Phase::Style unless_ring = under_one_switch(line, switch_gpus_) ? in_switch : direct;
    return {*rounds_, std::move(line), npa, size, axis.ring ? ring : unless_ring};
  }

  /// The phase of a line, on the part of the buffer that the axes inside `axis` leave to its members.
  [[nodiscard]] Phase phase_on_share(GpuId start, const Axis& axis, Bytes size) const {
    Npa npa = output_;
    for (const Axis& inner : std::span(grid_->axes().data(), &axis)) {
      npa = npa + offset_of(size, inner.ranks, RankGrid::coordinate(start, inner));
      size = share_of(size, inner.ranks, RankGrid::coordinate(start, inner));
    }
    return phase_of(start, axis, npa, size);
  }

  void add_reduce_scatter(Bytes size) {
    for (const Axis& axis : grid_->axes()) {
      for (const GpuId start : grid_->line_starts(axis)) {
        phase_on_share(start, axis, size).reduce_scatter(scratch_);
      }
    }
  }

  void add_all_gather(Bytes size, bool copies_own) {
    for (const Axis& axis : std::views::reverse(grid_->axes())) {
      for (const GpuId start : grid_->line_starts(axis)) {
        phase_on_share(start, axis, size).all_gather(copies_own);
      }
      copies_own = false;
    }
  }

  void add_broadcast(Bytes size, GpuId root) {
    for (const Axis& axis : std::views::reverse(grid_->axes())) {
      for (const GpuId start : grid_->line_starts(axis)) {
        // So far the data has reached only the places that are level with the root on the inner axes.
        if (start % axis.stride == root % axis.stride) {
          phase_of(start, axis, output_, size).broadcast(RankGrid::coordinate(root, axis));
        }
      }
    }
  }

  void exchange(GpuId start, const Axis& axis, Npa buffer, std::vector<Bytes>& held) {
    const auto of = [&](GpuId rank) -> Bytes& { return held[start + rank * axis.stride]; };
    const auto ranks = std::views::iota(GpuId{0}, axis.ranks);
    if (std::ranges::all_of(ranks, [&](GpuId rank) { return of(rank) == of(0); })) {
      Phase(*rounds_, grid_->line(start, axis), buffer, of(0), Phase::Style::direct).all_to_all();
      return;
    }
    TrafficMatrix matrix(axis.ranks, std::vector<Bytes>(axis.ranks));
    std::vector<Bytes> received(axis.ranks);
    for (const GpuId from : ranks) {
      for (const GpuId to : ranks) {
        matrix[from][to] = share_of(of(from), axis.ranks, to);
        received[to] += matrix[from][to];
      }
    }
    send_packed(*rounds_, matrix, grid_->line(start, axis), buffer);
    rounds_->end_round();
    for (const GpuId rank : ranks) {
      of(rank) = received[rank];
    }
  }

  Rounds* rounds_;
  const RankGrid* grid_;
  Npa output_;
  Npa scratch_;
  std::optional<GpuId> switch_gpus_;
};

}  // namespace ratsim::detail
