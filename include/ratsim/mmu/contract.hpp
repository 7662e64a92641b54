#pragma once

#include <concepts>
#include <string>
#include <type_traits>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/table/contract.hpp"

namespace ratsim {

/// Runs MMUs of this kind on seeded traffic, at several small sizes, and returns how they break the
/// contracts. `base` gives the settings of the parts, and any that turns one on.
[[nodiscard]] RATSIM_INLINE std::vector<std::string> check_contract(const MmuModel& model,
                                                                    const Config& base = {});

namespace detail {

/// The stock policy with one part in the first place that takes it.
template <std::copyable Part>
struct PolicyWith : DefaultPolicy {
  template <bool Fits, std::copyable Usual>
  using Where = std::conditional_t<Fits, Part, Usual>;

  using L1Tlb = Where<TlbPart<Part>, Stock>;
  using L1Index = Where<SetIndexPolicy<Part>, NamedIndex>;
  using L1Mshrs = Where<MshrPolicy<Part>, MshrLimits>;
  using Prefetcher = Where<PrefetchPolicy<Part>, NamedPrefetcher>;
  using Frames = Where<FrameAllocator<Part>, SequentialFrames>;
  using ExtraLevels = Where<Level<Part>, Chain<>>;
  using WalkOrder = Where<WalkOrderPolicy<Part>, NamedWalkOrder>;
  using Format = Where<PageTableFormat<Part>, Stock>;
  using WalkCaches = Where<WalkCache<Part>, Stock>;
};

template <MmuPolicy Policy>
using AllParts = Chain<typename PartsOf<Policy>::L1, typename Policy::L1Mshrs, typename Policy::Prefetcher,
                       typename Policy::Frames, typename PartsOf<Policy>::Shared>;

}  // namespace detail

/// The same for a whole policy, or for one part in an MMU that is otherwise stock.
template <class Part>
  requires MmuPolicy<Part> || TlbPart<Part> || SetIndexPolicy<Part> || MshrPolicy<Part> ||
           PrefetchPolicy<Part> || FrameAllocator<Part> || Level<Part> || WalkOrderPolicy<Part> ||
           PageTableFormat<Part> || WalkCache<Part>
[[nodiscard]] std::vector<std::string> check_contract(const Config& base = {}) {
  if constexpr (MmuPolicy<Part> && !std::same_as<Part, DefaultPolicy>) {
    if (std::same_as<detail::AllParts<Part>, detail::AllParts<DefaultPolicy>>) {
      return {"the policy replaces no part; is one of its lines misspelt?"};
    }
  }
  return check_contract(mmu_model<std::conditional_t<MmuPolicy<Part>, Part, detail::PolicyWith<Part>>>(),
                        base);
}

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/mmu/contract-inl.hpp"
#endif
