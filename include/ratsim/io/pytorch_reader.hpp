#pragma once

#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/chakra/trace.hpp"

// The traces of PyTorch's profiler. docs/logs.md has the rules.
namespace ratsim::pytorch {

/// One rank's file.
struct Profile {
  chakra::Rank rank{};
  /// From its `distributedInfo`.
  std::optional<GpuId> number{};
  std::optional<GpuId> world_size{};
  std::vector<std::string> notes{};
};

/// Keeps only the GPU's work and the calls, so the file may be far larger than memory. `name` stands for the
/// stream in messages.
[[nodiscard]] RATSIM_INLINE Profile read_profile(std::istream& stream, const std::string& name);

/// For `chakra::to_workload`. They may come in any order.
[[nodiscard]] RATSIM_INLINE chakra::Trace trace_of(std::vector<Profile> profiles);

}  // namespace ratsim::pytorch

#ifndef RATSIM_COMPILED
#include "ratsim/io/pytorch_reader-inl.hpp"
#endif
