#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <optional>
#include <span>

#include "ratsim/core/error.hpp"
#include "ratsim/workload/collective_shape.hpp"

namespace ratsim::nccl::detail {

/// One collective, as its ranks call it.
struct Call {
  CollectiveKind kind = CollectiveKind::all_reduce;
  std::span<const GpuId> gpus{};
  /// The larger of one rank's input and output.
  Bytes size{};
  GpuId root = 0;
  Npa input{};
  Npa output{};
  /// Each rank's input, for an All-to-All in which they differ.
  std::span<const Bytes> inputs{};
  std::size_t communicator = 0;

  [[nodiscard]] GpuId ranks() const { return static_cast<GpuId>(gpus.size()); }
};

inline void check_one_pod(GpuId first, GpuId second, std::optional<GpuId> pod_gpus) {
  if (pod_gpus && *pod_gpus > 0 && first / *pod_gpus != second / *pod_gpus) {
    throw InputError(
        fmt::format("NCCL is modelled within one pod, but GPUs {} and {} of one group are in two "
                    "(scale_out.pod_gpus is {}); "
                    "use the algorithm hierarchical",
                    first, second, *pod_gpus));
  }
}

}  // namespace ratsim::nccl::detail
