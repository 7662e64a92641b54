#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ratsim/mmu/detail/entry_keys.hpp"
#include "ratsim/mmu/prefetcher.hpp"
#include "ratsim/mmu/tlb.hpp"

namespace ratsim::detail {

/// Follows the open prefetches of one TLB to their fates.
class PrefetchLedger {
 public:
  explicit PrefetchLedger(const Config& config) : keys_(config) {}

  [[nodiscard]] bool empty() const { return pending_.empty() && filled_.empty(); }
  /// Those that have ended, for the owner to pass on and clear. Their cycle is not set.
  [[nodiscard]] std::vector<PrefetchEnd>& ended() { return ended_; }

  void issue(const Access& access, const Prefetch& prefetch) {
    pending_.emplace(keys_.of_page(access).bits(),
                     PrefetchEnd{.prefetch = prefetch, .station = access.station});
  }

  // Each of these two returns whether the demand used a prefetch.

  bool on_hit(const Access& demand, const Translation& entry) {
    return close(keys_.of_entry(entry, demand.tenant, demand.source).bits(), PrefetchFate::timely);
  }

  bool on_miss(const Access& demand) {
    const auto joined = pending_.extract(keys_.of_page(demand).bits());
    if (joined) {
      end(joined.mapped(), PrefetchFate::late);
    }
    keys_.any_of(demand, [&](PageKey key) {
      blame(key, demand.npa);
      return false;
    });
    return !joined.empty();
  }

  /// Returns the entry's key.
  std::uint64_t on_fill(const Access& access, const Translation& entry,
                        const std::optional<TlbEntry>& evicted) {
    const std::uint64_t key = keys_.of_entry(entry, access.tenant, access.source).bits();
    close(key, PrefetchFate::unused);
    if (evicted) {
      close(key_of(*evicted), PrefetchFate::unused);
    }
    return key;
  }

  /// An MSHR has its answer, which is empty for a fault.
  void on_answer(const Access& access, const std::optional<Translation>& entry,
                 const std::optional<TlbEntry>& evicted) {
    const std::uint64_t key = entry ? on_fill(access, *entry, evicted) : 0;
    const auto prefetch = pending_.extract(keys_.of_page(access).bits());
    if (prefetch && !entry) {
      end(prefetch.mapped(), PrefetchFate::unused);
    } else if (prefetch) {
      filled_.emplace(key, Open{prefetch.mapped(), {*entry, access.tenant}, evicted});
      if (evicted) {
        by_victim_.emplace(key_of(*evicted), key);
      }
    }
  }

  void invalidate(const Scope& scope) {
    for (auto open = filled_.begin(); open != filled_.end();) {
      if (const auto& [key, held] = *open++; held.entry.in(scope)) {
        close(key, PrefetchFate::unused);
      }
    }
  }

 private:
  struct Open {
    PrefetchEnd prefetch;
    TlbEntry entry;
    std::optional<TlbEntry> victim;
  };

  [[nodiscard]] std::uint64_t key_of(const TlbEntry& entry) {
    return keys_.of_entry(entry.translation, entry.tenant, entry.source).bits();
  }

  void end(const PrefetchEnd& prefetch, PrefetchFate fate) { ended_.emplace_back(prefetch).fate = fate; }

  bool close(std::uint64_t entry, PrefetchFate fate) {
    const auto open = filled_.extract(entry);
    if (!open) {
      return false;
    }
    if (const std::optional<TlbEntry>& victim = open.mapped().victim) {
      const auto [first, last] = by_victim_.equal_range(key_of(*victim));
      by_victim_.erase(std::find_if(first, last, [entry](const auto& link) { return link.second == entry; }));
    }
    end(open.mapped().prefetch, fate);
    return true;
  }

  void blame(PageKey victim, Npa missed) {
    for (auto [link, last] = by_victim_.equal_range(victim.bits()); link != last;) {
      if (const std::uint64_t entry = link++->second; filled_.at(entry).victim->translation.covers(missed)) {
        close(entry, PrefetchFate::polluting);
      }
    }
  }

  EntryKeys keys_;
  std::unordered_map<std::uint64_t, PrefetchEnd> pending_;  // by the MSHR's key
  // These two are ordered, so that a prefetcher hears of fates in the same order on every platform.
  std::map<std::uint64_t, Open> filled_;  // by the entry's key
  std::multimap<std::uint64_t, std::uint64_t> by_victim_;
  std::vector<PrefetchEnd> ended_;
};

}  // namespace ratsim::detail
