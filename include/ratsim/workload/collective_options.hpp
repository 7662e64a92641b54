#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/memory_pool.hpp"
#include "ratsim/workload/option_reader.hpp"

// The collectives by name, and the options that name groups of GPUs.
namespace ratsim {
namespace detail {

/// In the order of `CollectiveKind`.
inline constexpr std::array<std::string_view, 5> collective_names = {"alltoall", "allreduce", "allgather",
                                                                     "reducescatter", "broadcast"};

[[nodiscard]] RATSIM_INLINE bool is_collective(std::string_view name);

/// GPUs and ranges, such as `0-3,8`.
[[nodiscard]] RATSIM_INLINE Group parse_group(std::string_view text);

[[nodiscard]] RATSIM_INLINE std::vector<Group> groups_in(OptionReader& options, GpuId gpus);

RATSIM_INLINE void read_nccl_buffers(OptionReader& options, Algorithm algorithm, NcclBuffers& buffers);

struct CollectiveSpec {
  Collective shape;
  std::optional<MemoryPool> pool{};
  /// An All-to-All with each source on pages of its own.
  bool paged = false;

  [[nodiscard]] AllToAll paged_shape(const Config& config) const {
    return {shape.gpus, shape.size, config.mmu.page_size};
  }
};

[[nodiscard]] RATSIM_INLINE CollectiveSpec collective_in(std::string_view name, OptionReader& options);

}  // namespace detail

[[nodiscard]] RATSIM_INLINE std::vector<Generator> collective_generators();

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/collective_options-inl.hpp"
#endif
