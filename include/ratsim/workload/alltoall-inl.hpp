#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "ratsim/core/error.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {
namespace detail {

RATSIM_INLINE Bytes checked_alignment(const AllToAll& shape) {
  const Bytes alignment = shape.chunk_alignment.value_or(1_B);
  if (!std::has_single_bit(alignment.count())) {
    throw InputError("the chunk alignment must be a power of two");
  }
  return alignment;
}

}  // namespace detail

RATSIM_INLINE Workload alltoall(const AllToAll& shape) {
  Workload workload(shape.gpus);
  const Bytes alignment = detail::checked_alignment(shape);
  workload.reserve(shape.gpus * shape.gpus);
  Npa chunk;
  for (GpuId source = 0; source < shape.gpus; ++source) {
    const Bytes bytes = share_of(shape.size, shape.gpus, source);
    for (GpuId destination = 0; destination < shape.gpus && bytes > 0_B; ++destination) {
      workload.add({.source = source,
                    .destination = destination,
                    .npa = chunk,
                    .bytes = bytes,
                    .tenant = shape.tenant});
    }
    chunk = chunk + detail::round_up(bytes, alignment);
  }
  return workload;
}

}  // namespace ratsim
