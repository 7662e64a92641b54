#pragma once

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"

namespace ratsim {
class Setup;
namespace detail {
struct MmuParts;
}  // namespace detail

/// A kind of Link MMU, with its `Policy` erased. The pod, replay, sweeps and studies take one, and so are
/// compiled once for all policies. `mmu_model<Policy>()` makes one.
struct MmuModel {
  Config (*config_in_force)(Config);
  detail::MmuParts (*make_parts)(Setup&);

  friend bool operator==(const MmuModel&, const MmuModel&) = default;
};

/// That of `DefaultPolicy`, in which the settings choose among the stock policies.
[[nodiscard]] RATSIM_INLINE MmuModel stock_mmu();

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/mmu/model-inl.hpp"
#endif
