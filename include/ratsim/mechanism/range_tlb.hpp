#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "ratsim/mmu/entry_bits.hpp"
#include "ratsim/mmu/level.hpp"

namespace ratsim {

/// Whole mapped ranges, beside the L2 (after RMM).
class RangeTlb {
 public:
  static constexpr std::string_view switch_key = "range.entries";
  static constexpr bool takes_misses_early = true;
  [[nodiscard]] static bool is_on(const Config& config) { return config.range.entries != 0; }

  explicit RangeTlb(Setup& setup)
      : most_(detail::checked_count(switch_key, setup.config().range.entries, 4096)),
        read_latency_(setup.cycles("walker.read_latency", setup.config().walker.read_latency)) {
    const EntryBits bits(setup.config());
    setup.add_storage({"range_tlb", most_, 1 + EntryBits::tenant + 2 * bits.page,
                       bits.frame + EntryBits::rights, fully_associative,
                       most_ * EntryBits::to_number(most_)});
  }

  [[nodiscard]] std::optional<Cycles> look_aside_from(const Access& access) {
    const auto found = find(access.npa, access.tenant);
    return found == entries_.end() ? std::nullopt : std::optional(found->usable_from);
  }

  [[nodiscard]] std::optional<Translation> look_aside(const Access& access, LevelPort& port) {
    const auto found = find(access.npa, access.tenant);
    if (found == entries_.end() || found->usable_from > access.cycle) {
      return std::nullopt;
    }
    ++port.stats().range_hits;
    std::rotate(found, found + 1, entries_.end());
    return port.page_table().peek(access.npa, access.tenant);
  }

  static void request(const Miss& miss, LevelPort& port) { port.pass(miss); }

  void fill(const Fill& fill, LevelPort& port) {
    port.answer(fill);
    if (fill.outcome != Outcome::walk || fill.provisional) {
      return;
    }
    const std::optional<Mapping> range = port.page_table().range_of(fill.miss.npa, fill.miss.tenant);
    if (range && range->bytes > port.page_table().layout().page_size() &&
        find(fill.miss.npa, fill.miss.tenant) == entries_.end()) {
      ++port.stats().table_reads;
      entries_.erase(entries_.begin(), entries_.begin() + (entries_.size() == most_ ? 1 : 0));
      entries_.push_back({*range, fill.due + read_latency_});
    }
  }

  void invalidate(const Scope& scope) {
    std::erase_if(entries_, [&](const Entry& entry) {
      return scope.overlaps(entry.range.tenant, entry.range.npa, entry.range.bytes);
    });
  }

 private:
  struct Entry {
    Mapping range;
    Cycles usable_from;
  };

  [[nodiscard]] std::vector<Entry>::iterator find(Npa npa, TenantId tenant) {
    return std::ranges::find_if(entries_, [&](const Entry& entry) {
      return entry.range.tenant == tenant && npa - entry.range.npa < entry.range.bytes;
    });
  }

  std::size_t most_;
  Cycles read_latency_;
  std::vector<Entry> entries_;  // from the least recently used
};

}  // namespace ratsim
