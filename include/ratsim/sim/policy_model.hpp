#pragma once

#include <concepts>

#include "ratsim/sim/detail/translation/mmu_translator.hpp"
#include "ratsim/sim/mmu_model.hpp"

namespace ratsim {

/// This compiles `LinkMMU<Policy>`, and nothing of the pod.
template <MmuPolicy Policy>
[[nodiscard]] MmuModel mmu_model() {
  if constexpr (std::same_as<Policy, DefaultPolicy>) {
    return stock_mmu();
  } else {
    return {config_in_force<Policy>, detail::make_translator<Policy>};
  }
}

}  // namespace ratsim
