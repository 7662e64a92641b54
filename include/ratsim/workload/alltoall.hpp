#pragma once

#include <optional>

#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {

struct AllToAll {
  GpuId gpus = 16;
  /// One GPU's whole output buffer.
  Bytes size = 1_MiB;
  /// With the page size here, each source's chunk starts on a page of its own. Otherwise chunks are
  /// contiguous.
  std::optional<Bytes> chunk_alignment{};
  TenantId tenant = 0;
};

namespace detail {

[[nodiscard]] RATSIM_INLINE Bytes checked_alignment(const AllToAll& shape);

}  // namespace detail

/// Rank `rank`'s part of `total`. The first ranks take one byte more each, so that none is lost.
[[nodiscard]] constexpr Bytes share_of(Bytes total, GpuId ranks, GpuId rank) {
  return total / ranks + Bytes(rank < total.count() % ranks ? 1 : 0);
}

/// Every GPU writes its share into the buffer of every GPU, all at once. The part that it keeps is a local
/// copy.
[[nodiscard]] RATSIM_INLINE Workload alltoall(const AllToAll& shape);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/alltoall-inl.hpp"
#endif
