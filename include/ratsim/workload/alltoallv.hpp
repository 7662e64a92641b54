#pragma once

#include <optional>
#include <vector>

#include "ratsim/core/address.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {

struct AllToAllV {
  TrafficMatrix matrix{};
  /// By default, just enough.
  std::optional<GpuId> gpus{};
  /// Each runs the matrix on its own. With none, rank r is GPU r.
  std::vector<Group> groups{};
  Npa npa{};
  TenantId tenant = 0;
};

/// Every rank writes its row, all at once.
[[nodiscard]] RATSIM_INLINE Workload alltoallv(const AllToAllV& shape);

[[nodiscard]] RATSIM_INLINE Generator alltoallv_generator();

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/alltoallv-inl.hpp"
#endif
