#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "ratsim/core/units.hpp"
#include "ratsim/workload/workload_option.hpp"

namespace ratsim {

/// A workload by name, as a sweep varies it and a folder records it.
struct WorkloadSpec {
  std::string name = "alltoall";
  /// Empty for the workload's own default.
  std::optional<GpuId> gpus{};
  std::optional<Bytes> size{};
  /// Whatever else its factory takes, such as `layout`.
  std::map<std::string, std::string> options{};
  /// Is added to each of its seeds.
  std::uint64_t draw = 0;

  friend bool operator==(const WorkloadSpec&, const WorkloadSpec&) = default;
};

}  // namespace ratsim
