#pragma once

#include "ratsim/mmu/detail/assembly.hpp"
#include "ratsim/mmu/model.hpp"

namespace ratsim {

#ifdef RATSIM_COMPILED
template detail::Cloned<detail::AnyTlb> detail::erase_l1<StockTlb<>>(Setup&);
template detail::Cloned<detail::AnyPrefetcher> detail::make_prefetcher<NamedPrefetcher>(Setup&);
template void detail::append_level<TlbLevel<>>(Setup&, detail::Levels&);
template void detail::append_level<RangeTlb>(Setup&, detail::Levels&);
template void detail::append_level<L3Tlb<>>(Setup&, detail::Levels&);
template void detail::append_level<WalkForwarding<>>(Setup&, detail::Levels&);
template void detail::append_level<WalkMerging>(Setup&, detail::Levels&);
template void detail::append_level<Speculation>(Setup&, detail::Levels&);
template void detail::append_level<WalkerLevel<>>(Setup&, detail::Levels&);
#endif

RATSIM_INLINE MmuModel stock_mmu() {
  return {config_in_force<DefaultPolicy>, detail::make_parts<DefaultPolicy>};
}

}  // namespace ratsim
