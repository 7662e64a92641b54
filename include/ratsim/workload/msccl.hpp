#pragma once

#include <cstdint>
#include <optional>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/imported.hpp"
#include "ratsim/workload/msccl/program.hpp"

namespace ratsim::msccl {

enum class Placement : std::uint8_t {
  logical,  ///< A remote write lands where its receive puts the data.
  staged,   ///< It lands in its connection's circular buffer, as in the MSCCL runtime.
};

struct Options {
  /// The larger of one GPU's input and output buffers.
  Bytes size = 1_MiB;
  Placement placement = Placement::logical;
  /// By default, in place only if the program cannot run otherwise.
  std::optional<bool> in_place{};
  TenantId tenant = 0;
};

/// The transfer graph of a program at one size. Buffers are aligned to the settings' page size.
[[nodiscard]] RATSIM_INLINE Imported to_workload(const Program& program, const Options& options = {},
                                                 const Config& config = {});

}  // namespace ratsim::msccl

#ifndef RATSIM_COMPILED
#include "ratsim/workload/msccl-inl.hpp"
#endif
