#pragma once

#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/imported.hpp"

namespace ratsim {

/// Reads a table of transfers. Unless `gpus` is given, the pod ends at the highest GPU that it names.
/// `columns` stand in for the header, or for one that is missing; `skip` passes over a column.
[[nodiscard]] RATSIM_INLINE Imported read_transfer_table(std::istream& stream, const std::string& name,
                                                         const Config& config = {},
                                                         std::optional<GpuId> gpus = std::nullopt,
                                                         const std::vector<std::string>& columns = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/transfer_table-inl.hpp"
#endif
