#pragma once

#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/collective_shape.hpp"

namespace ratsim {

/// How long a warm collective took on a real machine.
struct TimedCollective {
  CollectiveKind kind = CollectiveKind::all_reduce;
  GpuId gpus = 0;
  /// The larger of one GPU's input and output.
  Bytes size{};
  Picoseconds time{};
  bool several_hosts = false;

  friend bool operator==(const TimedCollective&, const TimedCollective&) = default;
};

/// Takes our names and NCCL's, such as `allreduce`, `all_reduce_perf` and `AllReduce`.
[[nodiscard]] RATSIM_INLINE CollectiveKind parse_collective(std::string_view name);

/// Reads the output of nccl-tests or rccl-tests, or a table of aiconfigurator. Where a size was timed more
/// than once, the least time counts. An older log does not name its collective, so that is `kind`, or else in
/// `name`.
[[nodiscard]] RATSIM_INLINE std::vector<TimedCollective> read_nccl_times(
    std::istream& stream, const std::string& name, std::optional<CollectiveKind> kind = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/nccl_times_reader-inl.hpp"
#endif
