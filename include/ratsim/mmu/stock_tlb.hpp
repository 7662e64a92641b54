#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ratsim/mmu/detail/entry_keys.hpp"
#include "ratsim/mmu/entry_bits.hpp"
#include "ratsim/mmu/tlb.hpp"

namespace ratsim {

/// The stock `TlbPart`: a `Tlb` under the settings for page sizes, coalescing, privacy and partitions.
template <ReplacementPolicy Replacement = NamedReplacement, SetIndexPolicy Index = NamedIndex>
class StockTlb {
 public:
  StockTlb(const TableSpec& spec, Setup& setup)
      : first_(partition_of(spec, setup.config()), setup),
        keys_(setup.config()),
        others_(setup.config().isolation.way_partitions - 1, first_),
        simple_(others_.empty() && !keys_.numbered()) {
    StorageArray array = tlb_storage(spec, setup.config());
    array.state_bits = first_.policy_bits() * (others_.size() + 1);
    setup.add_storage(array);
  }

  [[nodiscard]] TlbTraits traits() const {
    return {.by_page = !keys_.is_private() && !SeesAccesses<Replacement>,
            .repeats_change_nothing = IgnoresRepeats<Replacement>,
            .one_page_entries = keys_.one_size(),
            .isolates = true};
  }

  [[gnu::always_inline]] const Translation* lookup(const Access& access) {
    return simple_ ? first_.lookup(keys_.plain(access), access) : lookup_any_size(access);
  }

  [[nodiscard]] const Translation* peek(const Access& access) {
    const std::optional<PageKey> key = find(access);
    return key ? table_of(access).peek(*key) : nullptr;
  }

  [[gnu::always_inline]] std::optional<TlbEntry> fill(const Access& access, const Translation& translation) {
    if (simple_) [[likely]] {
      const auto evicted = first_.replace(keys_.plain(access), translation, access);
      return evicted ? std::optional(TlbEntry{evicted->second, evicted->first.tenant()}) : std::nullopt;
    }
    return fill_any_size(access, translation);
  }

  /// The same for a caller that has no use for the evicted entry, which is seldom in the host's cache.
  void put(const Access& access, const Translation& translation) {
    if (simple_) [[likely]] {
      first_.fill(keys_.plain(access), translation, access,
                  [](PageKey /*key*/, const Translation& /*entry*/) {});
    } else {
      fill_any_size(access, translation);
    }
  }

  void invalidate(const Scope& scope) {
    const auto goes = [&](PageKey key, const Translation& entry) { return entry_of(key, entry).in(scope); };
    first_.invalidate_if(goes);
    for (Tlb<Replacement, Index>& table : others_) {
      table.invalidate_if(goes);
    }
  }

  void report(Counters& counters) const {
    first_.report(counters);
    for (const Tlb<Replacement, Index>& table : others_) {
      table.report(counters);
    }
  }

 private:
  [[nodiscard]] static TableSpec partition_of(TableSpec spec, const Config& config) {
    const std::uint32_t parts =
        detail::checked_count("isolation.way_partitions", config.isolation.way_partitions);
    const std::uint32_t ways = geometry_of(spec).ways;
    if (ways % parts != 0) {
      throw ConfigError("isolation.way_partitions",
                        fmt::format("{} does not divide the {} ways of the {}", parts, ways, spec.name));
    }
    spec.entries /= parts;
    spec.ways = ways / parts;
    return spec;
  }

  [[nodiscard]] Tlb<Replacement, Index>& table_of(const Access& access) {
    const std::size_t part = others_.empty() ? 0 : access.tenant % (others_.size() + 1);
    return part == 0 ? first_ : others_[part - 1];
  }

  [[nodiscard, gnu::noinline]] std::optional<PageKey> find(const Access& access) {
    std::optional<PageKey> found;
    keys_.any_of(access, [&](PageKey key) {
      const Translation* entry = table_of(access).peek(key);
      found = entry != nullptr && entry->covers(access.npa) ? std::optional(key) : std::nullopt;
      return found.has_value();
    });
    return found;
  }

  [[gnu::noinline]] const Translation* lookup_any_size(const Access& access) {
    const std::optional<PageKey> key = find(access);
    return key ? table_of(access).lookup(*key, access) : nullptr;
  }

  [[gnu::noinline]] std::optional<TlbEntry> fill_any_size(const Access& access,
                                                          const Translation& translation) {
    const PageKey key = keys_.of_entry(translation, access.tenant, access.source);
    const auto evicted = table_of(access).replace(key, translation, access);
    return evicted ? std::optional(entry_of(evicted->first, evicted->second)) : std::nullopt;
  }

  [[nodiscard]] TlbEntry entry_of(PageKey key, const Translation& translation) const {
    const auto [tenant, source] = keys_.owner_of(key);
    return {translation, tenant, source};
  }

  Tlb<Replacement, Index> first_;
  detail::EntryKeys keys_;
  std::vector<Tlb<Replacement, Index>> others_;
  bool simple_;
};

namespace detail {

template <class Part>
inline constexpr bool is_stock_tlb = false;
template <ReplacementPolicy Replacement, SetIndexPolicy Index>
inline constexpr bool is_stock_tlb<StockTlb<Replacement, Index>> = true;

}  // namespace detail

}  // namespace ratsim
