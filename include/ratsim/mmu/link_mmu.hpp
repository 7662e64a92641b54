#pragma once

#include <concepts>

#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/mmu/detail/assembly.hpp"

namespace ratsim {

/// This compiles the policy's own parts, and nothing of the engine.
template <MmuPolicy Policy>
[[nodiscard]] MmuModel mmu_model() {
  if constexpr (std::same_as<Policy, DefaultPolicy>) {
    return stock_mmu();
  } else {
    return {config_in_force<Policy>, detail::make_parts<Policy>};
  }
}

/// One GPU's Link MMU, made of the parts that `Policy` names.
template <MmuPolicy Policy = DefaultPolicy>
class LinkMMU : public AnyLinkMMU {
 public:
  explicit LinkMMU(const Config& config = {}, const HostOptions& options = {})
      : AnyLinkMMU(mmu_model<Policy>(), config, options) {}
};

}  // namespace ratsim
