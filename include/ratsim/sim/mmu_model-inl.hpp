#pragma once

#include "ratsim/sim/detail/translation/mmu_translator.hpp"
#include "ratsim/sim/mmu_model.hpp"

namespace ratsim {

#ifdef RATSIM_COMPILED
template class detail::SharedLevels<DefaultPolicy>;
template class detail::PrefetchUnit<NamedPrefetcher>;
#endif

RATSIM_INLINE MmuModel stock_mmu() {
  return {config_in_force<DefaultPolicy>, detail::make_translator<DefaultPolicy>};
}

}  // namespace ratsim
