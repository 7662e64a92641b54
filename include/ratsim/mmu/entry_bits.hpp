#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "ratsim/core/storage.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/table/geometry.hpp"

namespace ratsim {

/// The widths of the fields that a Link MMU stores.
struct EntryBits {
  static constexpr std::uint32_t tenant = 16;
  /// As in UALink.
  static constexpr std::uint32_t source = 10;
  /// Assumed.
  static constexpr std::uint32_t spa = 52;
  /// To read, to write and for atomics.
  static constexpr std::uint32_t rights = 3;
  /// Of a page table's node, which is aligned to 4 KiB.
  static constexpr std::uint32_t pointer = spa - 12;

  explicit EntryBits(const Config& config) : EntryBits(config, TableLayout(config)) {}

  /// To tell that many things apart.
  [[nodiscard]] static constexpr std::uint32_t to_number(std::uint64_t count) {
    return count < 2 ? 0 : static_cast<std::uint32_t>(std::bit_width(count - 1));
  }

  /// The tag of one of `regions` in a table of `sets`: a valid bit, the tenant, and what the set leaves open.
  [[nodiscard]] static constexpr std::uint32_t tag_of(std::uint64_t regions, std::uint64_t sets = 1) {
    return 1 + tenant + to_number((regions + sets - 1) / sets);
  }

  std::uint32_t npa;
  std::uint32_t page;
  std::uint32_t frame;
  /// What names a page in a miss: a valid bit, the tenant, the page, and the source if entries are private.
  std::uint32_t miss;

 private:
  EntryBits(const Config& config, const TableLayout& layout)
      : npa(to_number(layout.reach().count())),
        page(npa - layout.page_shift()),
        frame(spa - std::min(spa, layout.page_shift())),
        miss(1 + tenant + page + (config.isolation.private_entries ? source : 0)) {}
};

/// A TLB of that shape, without its policy's state.
[[nodiscard]] inline StorageArray tlb_storage(const TableSpec& spec, const Config& config) {
  const EntryBits bits(config);
  const Geometry geometry = geometry_of(spec);
  const std::uint32_t coalesced = config.mmu.coalesce > 1 ? 1 : 0;
  const std::uint32_t kinds = EntryBits::to_number(TableLayout(config).page_shifts().size() + coalesced);
  return {.name = spec.name,
          .entries = geometry.entries(),
          .tag_bits = EntryBits::tag_of(std::uint64_t{1} << bits.page, geometry.sets) + kinds +
                      (config.isolation.private_entries ? EntryBits::source : 0),
          // A coalesced entry has the first and the last page of its run.
          .data_bits = bits.frame + EntryBits::rights + 2 * EntryBits::to_number(config.mmu.coalesce),
          .ways = geometry.sets > 1 ? std::optional(geometry.ways) : std::nullopt,
          .ports = spec.ports,
          .banks = spec.banks};
}

}  // namespace ratsim
