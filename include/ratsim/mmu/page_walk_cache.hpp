#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/scope.hpp"
#include "ratsim/mmu/entry_bits.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/mmu/tlb.hpp"
#include "ratsim/table/table.hpp"

namespace ratsim {

namespace detail {

template <class T>
concept HasProbeOfAccessAndLeafReturningUint32 = requires(T& cache, const Access& access) {
  { cache.probe(access, std::uint32_t{0}) } -> std::same_as<std::uint32_t>;
};
template <class T>
concept HasFillOfAccessAndLevel =
    requires(T& cache, const Access& access) { cache.fill(access, std::uint32_t{0}); };

}  // namespace detail

/// The caches of a radix walk. `probe` returns the first level that a walk must read, which is at most its
/// leaf. `fill` is told of each entry that a walk has read above its leaf.
template <class T>
concept WalkCache = std::copyable<T> && BuiltFrom<T> && detail::HasProbeOfAccessAndLeafReturningUint32<T> &&
                    detail::HasFillOfAccessAndLevel<T> && detail::HasInvalidateOfScope<T>;

/// One cache for each table level above the leaf, keyed by address prefix.
template <ReplacementPolicy Replacement = NamedReplacement, SetIndexPolicy Index = NamedIndex>
class PageWalkCache {
 public:
  explicit PageWalkCache(const Config& config) : PageWalkCache(Setup(config)) {}
  explicit PageWalkCache(Setup& setup) : layout_(setup.config()) {
    const Config& config = setup.config();
    const std::vector<std::uint32_t>& entries = config.pwc.entries;
    if (entries.size() < layout_.leaf_level()) {
      throw ConfigError("pwc.entries",
                        fmt::format("has {} sizes, but {} pages have {} levels above the leaf",
                                    entries.size(), to_string(layout_.page_size()), layout_.leaf_level()));
    }
    // Sizes for deeper levels are checked too, so that a mistake does not wait for a smaller page.
    for (const std::uint32_t size : entries) {
      levels_.emplace_back(TableSpec{.entries = size,
                                     .ways = config.pwc.ways,
                                     .policy = config.pwc.policy,
                                     .name = "pwc",
                                     .index = config.pwc.index,
                                     .seed = config.mmu.seed},
                           setup);
    }
    for (std::uint32_t level = 0; level < layout_.leaf_level(); ++level) {
      const Geometry geometry = levels_[level].geometry();
      setup.add_storage({fmt::format("pwc_{}", level), geometry.entries(),
                         EntryBits::tag_of(layout_.reach() / layout_.region_size(level), geometry.sets),
                         EntryBits::pointer, geometry.sets > 1 ? std::optional(geometry.ways) : std::nullopt,
                         levels_[level].policy_bits()});
    }
  }

  /// Probes from the deepest cache up.
  [[nodiscard]] std::uint32_t probe(const Access& access, std::uint32_t leaf) {
    std::uint32_t level = std::min(leaf, layout_.leaf_level());
    while (level > 0 && levels_[level - 1].lookup(key_of(access, level - 1), access) == nullptr) {
      --level;
    }
    return level;
  }

  /// The leaf belongs to the TLBs and is not kept.
  void fill(const Access& access, std::uint32_t level) {
    if (level < layout_.leaf_level()) {
      levels_[level].fill(key_of(access, level), {}, access);
    }
  }

  // The same by address, for use alone.
  [[nodiscard]] std::uint32_t probe(Npa npa, TenantId tenant = 0) {
    return probe(Access{.npa = npa, .tenant = tenant}, layout_.leaf_level());
  }
  void fill(std::uint32_t level, Npa npa, TenantId tenant = 0) {
    fill(Access{.npa = npa, .tenant = tenant}, level);
  }

  void invalidate(const Scope& scope) {
    for (std::uint32_t level = 0; level < layout_.leaf_level(); ++level) {
      const Bytes region = layout_.region_size(level);
      levels_[level].invalidate_if([&](PageKey key, std::monostate /*value*/) {
        return scope.overlaps(key.tenant(), Npa{} + region * key.page().count(), region);
      });
    }
  }

  void report(Counters& counters) const {
    for (const auto& level : levels_) {
      level.report(counters);
    }
  }

 private:
  explicit PageWalkCache(Setup&& setup) : PageWalkCache(setup) {}

  [[nodiscard]] PageKey key_of(const Access& access, std::uint32_t level) const {
    return layout_.entry_of(level, access.npa, access.tenant);
  }

  TableLayout layout_;
  std::vector<Table<std::monostate, Replacement, Index>> levels_;
};

}  // namespace ratsim
