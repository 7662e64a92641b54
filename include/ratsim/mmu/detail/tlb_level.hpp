#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ratsim/core/scope.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/mmu/tlb.hpp"

namespace ratsim::detail {

/// An address, and who asks for it.
struct Query {
  Npa npa{};
  TenantId tenant = 0;
  GpuId source = 0;
};

/// One entry of a TLB.
struct Cached {
  PageKey key{};
  Translation translation{};
};

struct Filled {
  PageKey key{};
  std::optional<Cached> evicted{};
};

/// A TLB with the settings that decide where an entry goes: page sizes, coalescing, privacy and partitions.
///
/// A key has one word, so that the usual lookup stays quick. Where a tenant alone does not tell entries
/// apart, its place in the key holds the number of a *space*: a tenant, a source and a page size.
template <ReplacementPolicy Replacement, SetIndexPolicy Index>
class TlbLevel {
 public:
  TlbLevel(const TableSpec& spec, const Config& config)
      : first_(part_of(spec, config)),
        others_(config.isolation.way_partitions - 1, first_),
        kinds_(kinds_of(config)),
        private_(config.isolation.private_entries),
        numbered_(private_ || kinds_.size() > 1) {}

  /// The whole of it, while all those settings are off.
  [[nodiscard]] Tlb<Replacement, Index>& plain() { return first_; }

  [[nodiscard]] PageKey mshr_key(const Query& query) { return key_of(query, kinds_.front()); }

  /// Calls `visit` with each key that could cover the address, until it returns true.
  template <std::predicate<PageKey> Visit>
  bool any_key(const Query& query, Visit&& visit) {
    return std::ranges::any_of(kinds_, [&](Kind kind) { return visit(key_of(query, kind)); });
  }

  /// A look that changes nothing.
  [[nodiscard]] std::optional<Cached> peek(const Query& query) {
    std::optional<Cached> found;
    any_key(query, [&](PageKey key) {
      if (const Translation* entry = table_of(query.tenant).peek(key);
          entry != nullptr && entry->covers(query.npa)) {
        found = {key, *entry};
      }
      return found.has_value();
    });
    return found;
  }

  [[nodiscard]] std::optional<Cached> lookup(const Query& query) {
    const std::optional<Cached> found = peek(query);
    if (found) {
      table_of(query.tenant).lookup(found->key);
    }
    return found;
  }

  Filled fill(const Query& query, const Translation& translation) {
    const PageKey key = key_of(query, translation.bytes > translation.page_size
                                          ? kinds_[1]
                                          : Kind{shift_of(translation.page_size), false});
    const auto evicted = table_of(query.tenant).replace(key, translation);
    return {key, evicted ? std::optional(Cached{evicted->first, evicted->second}) : std::nullopt};
  }

  template <std::invocable<PageKey> OnDropped>
  void invalidate(const Scope& scope, OnDropped&& on_dropped) {
    const auto overlaps = [&](PageKey key, const Translation& entry) {
      const bool goes =
          scope.overlaps(numbered_ ? tenants_[key.tenant()] : key.tenant(), entry.npa, entry.bytes);
      if (goes) {
        on_dropped(key);
      }
      return goes;
    };
    first_.invalidate_if(overlaps);
    for (Tlb<Replacement, Index>& table : others_) {
      table.invalidate_if(overlaps);
    }
  }

 private:
  /// An entry is a page of some size, or a run of the smallest within an aligned group.
  struct Kind {
    unsigned shift;
    bool run;
  };

  [[nodiscard]] static unsigned shift_of(Bytes size) {
    return static_cast<unsigned>(std::countr_zero(size.count()));
  }

  /// In the order in which they are tried.
  [[nodiscard]] static std::vector<Kind> kinds_of(const Config& config) {
    const TableLayout layout(config);
    std::vector<Kind> kinds;
    for (const unsigned shift : layout.page_shifts()) {
      kinds.push_back({shift, false});
    }
    if (config.mmu.coalesce > 1) {
      kinds.insert(kinds.begin() + 1, {shift_of(layout.page_size() * config.mmu.coalesce), true});
    }
    return kinds;
  }

  [[nodiscard]] static TableSpec part_of(TableSpec spec, const Config& config) {
    const std::uint32_t parts = checked_count("isolation.way_partitions", config.isolation.way_partitions);
    const std::uint32_t ways = geometry_of(spec).ways;
    if (ways % parts != 0) {
      throw ConfigError("isolation.way_partitions",
                        fmt::format("{} does not divide the {} ways of the {}", parts, ways, spec.name));
    }
    spec.entries /= parts;
    spec.ways = ways / parts;
    return spec;
  }

  [[nodiscard]] Tlb<Replacement, Index>& table_of(TenantId tenant) {
    const std::size_t part = others_.empty() ? 0 : tenant % (others_.size() + 1);
    return part == 0 ? first_ : others_[part - 1];
  }

  [[nodiscard]] PageKey key_of(const Query& query, Kind kind) {
    return PageKey(PageNumber(query.npa.value() >> kind.shift),
                   numbered_ ? space_of(query, kind) : query.tenant);
  }

  [[gnu::noinline]] TenantId space_of(const Query& query, Kind kind) {
    const std::uint64_t name = std::uint64_t{private_ ? query.source : 0} << 32U |
                               std::uint64_t{query.tenant} << 8U | kind.shift << 1U | (kind.run ? 1U : 0U);
    if (const auto found = spaces_.find(name); found != spaces_.end()) {
      return found->second;
    }
    if (tenants_.size() > UINT16_MAX) {
      throw InputError(
          "one TLB can tell apart at most 65,536 combinations of tenant, private source and page size");
    }
    tenants_.push_back(query.tenant);
    return spaces_[name] = static_cast<TenantId>(tenants_.size() - 1);
  }

  Tlb<Replacement, Index> first_;
  std::vector<Tlb<Replacement, Index>> others_;
  std::vector<Kind> kinds_;
  bool private_;
  bool numbered_;
  std::unordered_map<std::uint64_t, TenantId> spaces_;
  std::vector<TenantId> tenants_;  // by space
};

}  // namespace ratsim::detail
