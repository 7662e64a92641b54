#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/scope.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/table/table.hpp"

namespace ratsim {

/// One cache for each table level above the leaf, keyed by address prefix.
template <ReplacementPolicy Replacement = NamedReplacement, SetIndexPolicy Index = NamedIndex>
class PageWalkCache {
 public:
  explicit PageWalkCache(const Config& config) : layout_(config) {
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
                                     .seed = config.mmu.seed});
    }
  }

  [[nodiscard]] const TableLayout& layout() const { return layout_; }

  /// Probes from the deepest cache up, and returns the first level that a walk must read.
  [[nodiscard]] std::uint32_t probe(Npa npa, TenantId tenant = 0,
                                    std::optional<std::uint32_t> leaf = std::nullopt) {
    std::uint32_t level = std::min(leaf.value_or(UINT32_MAX), layout_.leaf_level());
    while (level > 0 && levels_[level - 1].lookup(layout_.entry_of(level - 1, npa, tenant)) == nullptr) {
      --level;
    }
    return level;
  }

  /// Remembers the entry that a walk read at `level`. The leaf belongs to the TLBs and is not kept.
  void fill(std::uint32_t level, Npa npa, TenantId tenant = 0) {
    if (level < layout_.leaf_level()) {
      levels_[level].fill(layout_.entry_of(level, npa, tenant));
    }
  }

  void invalidate(const Scope& scope) {
    for (std::uint32_t level = 0; level < layout_.leaf_level(); ++level) {
      const Bytes region = layout_.region_size(level);
      levels_[level].invalidate_if([&](PageKey key, std::monostate /*value*/) {
        return scope.overlaps(key.tenant(), Npa{} + region * key.page().count(), region);
      });
    }
  }

 private:
  TableLayout layout_;
  std::vector<Table<std::monostate, Replacement, Index>> levels_;
};

}  // namespace ratsim
