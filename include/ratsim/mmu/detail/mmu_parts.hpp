#pragma once

#include <vector>

#include "ratsim/mmu/detail/any_level.hpp"
#include "ratsim/mmu/detail/any_parts.hpp"

namespace ratsim::detail {

using Levels = std::vector<Cloned<AnyLevel>>;

/// All that depends on a policy. The engine copies the first three for each station.
struct MmuParts {
  Cloned<AnyTlb> l1;
  AnyMshrPolicy l1_mshrs;
  Cloned<AnyPrefetcher> prefetcher;
  AnyPageTable page_table;
  Levels levels;
};

}  // namespace ratsim::detail
