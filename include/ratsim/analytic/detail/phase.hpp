#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "ratsim/mmu/layout.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/collective.hpp"

namespace ratsim::detail::analytic {

/// The range that one phase of a collective writes at each receiver, with a chunk for each rank.
struct ReceiveBuffer {
  Npa start{};
  /// Of all chunks together.
  Bytes size{};
  GpuId ranks = 1;
  /// Each chunk is padded to a multiple of this.
  Bytes alignment = 1_B;

  [[nodiscard]] Bytes largest_chunk() const { return share_of(size, ranks, 0); }
  [[nodiscard]] Bytes stride() const { return round_up(largest_chunk(), alignment); }
  [[nodiscard]] Npa end() const { return chunk_start(ranks); }

  [[nodiscard]] Npa chunk_start(GpuId rank) const {
    const std::uint64_t larger = std::min<std::uint64_t>(rank, size.count() % ranks);
    return start + stride() * larger + round_up(size / ranks, alignment) * (rank - larger);
  }

  /// Whether every chunk starts at a multiple of the stride, as far as requests can tell.
  [[nodiscard]] bool uniform(Bytes request_size) const {
    return end() == start + stride() * ranks && (start - Npa{}) % request_size == 0_B;
  }

  /// The levels of the page table, from the root, whose entry for `npa` also covers part of this buffer.
  [[nodiscard]] std::uint32_t levels_shared_with(Npa npa, const TableLayout& layout) const {
    const Npa nearest = std::clamp(npa, start, start + (end() - start - 1_B));
    std::uint32_t level = 0;
    while (level < layout.leaf_level() && layout.entry_of(level, npa) == layout.entry_of(level, nearest)) {
      ++level;
    }
    return level;
  }
};

/// One pass of a collective over its ranks.
struct Phase {
  ReceiveBuffer buffer;
  /// Its chunks are reduced on arrival.
  bool reduces = false;
  /// Each rank also copies its own chunk.
  bool copies_own = false;
  /// What the phase before it wrote.
  std::optional<ReceiveBuffer> earlier{};
};

}  // namespace ratsim::detail::analytic
