#pragma once

#include <memory>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"

namespace ratsim {
namespace detail {
class Translator;
}  // namespace detail

/// A kind of Link MMU, with its `Policy` erased. The pod, replay, sweeps and studies take one, and so are
/// compiled once for all policies. `mmu_model<Policy>()` makes one.
struct MmuModel {
  Config (*config_in_force)(Config);
  std::unique_ptr<detail::Translator> (*build)(const Config&);

  friend bool operator==(const MmuModel&, const MmuModel&) = default;
};

/// That of `DefaultPolicy`, in which the settings choose among the stock policies.
[[nodiscard]] RATSIM_INLINE MmuModel stock_mmu();

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/sim/mmu_model-inl.hpp"
#endif
