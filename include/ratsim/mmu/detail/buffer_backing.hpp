#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "ratsim/core/address.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/mmu/layout.hpp"

namespace ratsim::detail {

/// Backs every NPA with memory, as a driver does when it pins buffers: in aligned fragments of
/// `mmu.fragment_size`, each contiguous in SPAs and scattered from its neighbours. It keeps no state, so a
/// run and the replay of its trace agree.
class BufferBacking {
 public:
  BufferBacking(const Config& config, const TableLayout& layout)
      : fragment_(std::min({config.mmu.fragment_size.value_or(tenant_space), tenant_space, layout.reach()})) {
    if (!std::has_single_bit(fragment_.count()) ||
        config.mmu.fragment_size.value_or(layout.reach()) < layout.page_size()) {
      throw ConfigError("mmu.fragment_size",
                        fmt::format("must be a power of two from mmu.page_size ({}) up, not {}",
                                    to_string(layout.page_size()), to_string(fragment_)));
    }
    fragment_ = std::max(fragment_, layout.page_size());
  }

  [[nodiscard]] Mapping fragment_of(Npa npa, TenantId tenant) const {
    const std::uint64_t start = npa.value() / fragment_.count() * fragment_.count();
    // An odd multiplier permutes the fragments and keeps their alignment.
    constexpr std::uint64_t scatter = 0x9e3779b97f4a7c15;
    const std::uint64_t low = tenant_space.count() - 1;
    const std::uint64_t spa = ((start & ~low) ^ (tenant * tenant_space.count())) | (start * scatter & low);
    return {
        .npa = Npa(start), .spa = Spa(spa & ~(fragment_.count() - 1)), .bytes = fragment_, .tenant = tenant};
  }

 private:
  /// An SPA has 63 bits, of which the tenant takes 16.
  static constexpr Bytes tenant_space{std::uint64_t{1} << 47U};

  Bytes fragment_;
};

/// Whether `run` and `replay` map the buffers themselves: the user has mapped nothing, and a setting needs
/// ranges to act on. Otherwise a page is mapped when it is first touched, which takes the same time.
[[nodiscard]] inline bool maps_own_buffers(const Config& config) {
  const Config::Mmu& mmu = config.mmu;
  return mmu.map.empty() && !mmu.strict &&
         (mmu.coalesce > 1 || !mmu.large_pages.empty() || config.range.entries > 0 || mmu.fragment_size);
}

}  // namespace ratsim::detail
