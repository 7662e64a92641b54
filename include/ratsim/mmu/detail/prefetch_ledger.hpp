#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ratsim/core/detail/pool.hpp"
#include "ratsim/mmu/detail/tlb_level.hpp"
#include "ratsim/mmu/stats.hpp"

namespace ratsim::detail {

/// Follows the open prefetches of one TLB to their fates, and keeps the trust that those fates earn.
class PrefetchLedger {
 public:
  [[nodiscard]] bool empty() const { return pending_.empty() && filled_.empty(); }
  /// MSHRs that hold a prefetch alone.
  [[nodiscard]] std::size_t pending() const { return pending_.size(); }

  /// `leader` is the station that suggested it, or `no_slot`.
  void issue(PageKey mshr, StationId leader, PrefetchStats& stats) {
    ++stats.issued;
    pending_.emplace(mshr.bits(), leader);
  }

  /// Each of these two returns whether the demand used a prefetch.
  bool on_hit(PageKey entry, PrefetchStats& stats) {
    const bool used = close(entry.bits(), +1);
    stats.timely += used ? 1U : 0U;
    return used;
  }

  template <ReplacementPolicy Replacement, SetIndexPolicy Index>
  bool on_miss(const Query& query, TlbLevel<Replacement, Index>& tlb, PrefetchStats& stats) {
    const auto joined = pending_.extract(tlb.mshr_key(query).bits());
    if (joined) {
      ++stats.late;
      change_trust(joined.mapped(), +1);
    }
    tlb.any_key(query, [&](PageKey key) {
      blame(key, query.npa, stats);
      return false;
    });
    return !joined.empty();
  }

  /// An MSHR has its answer. `fill` is empty for a fault.
  void on_answer(PageKey mshr, const std::optional<Filled>& fill) {
    if (fill) {
      on_fill(*fill);
    }
    const auto prefetch = pending_.extract(mshr.bits());
    if (prefetch && !fill) {
      change_trust(prefetch.mapped(), -1);
    } else if (prefetch) {
      filled_.emplace(fill->key.bits(), Open{prefetch.mapped(), fill->evicted});
      if (fill->evicted) {
        by_victim_.emplace(fill->evicted->key.bits(), fill->key.bits());
      }
    }
  }

  void on_fill(const Filled& fill) { on_drop(fill.evicted ? fill.evicted->key : fill.key); }
  void on_drop(PageKey entry) { close(entry.bits(), -1); }

  void trust_leaders(StationId stations) { trust_.assign(stations, trusted); }
  [[nodiscard]] bool trusts(StationId leader) const { return trust_[leader] >= trusted; }
  void raise_all_trust() {
    for (StationId leader = 0; leader < trust_.size(); ++leader) {
      change_trust(leader, +1);
    }
  }

 private:
  static constexpr int trusted = 2;

  struct Open {
    StationId leader;
    std::optional<Cached> victim;
  };

  void change_trust(StationId leader, int change) {
    if (leader != no_slot) {
      trust_[leader] = std::clamp(trust_[leader] + change, 0, trusted + 1);
    }
  }

  bool close(std::uint64_t entry, int trust_change) {
    const auto open = filled_.extract(entry);
    if (!open) {
      return false;
    }
    if (const std::optional<Cached>& victim = open.mapped().victim) {
      const auto [first, last] = by_victim_.equal_range(victim->key.bits());
      by_victim_.erase(std::find_if(first, last, [entry](const auto& link) { return link.second == entry; }));
    }
    change_trust(open.mapped().leader, trust_change);
    return true;
  }

  void blame(PageKey victim, Npa missed, PrefetchStats& stats) {
    std::vector<std::uint64_t> guilty;
    for (auto [link, last] = by_victim_.equal_range(victim.bits()); link != last; ++link) {
      if (filled_.at(link->second).victim->translation.covers(missed)) {
        guilty.push_back(link->second);
      }
    }
    for (const std::uint64_t entry : guilty) {
      close(entry, -1);
      ++stats.polluting;
    }
  }

  std::unordered_map<std::uint64_t, StationId> pending_;  // by the MSHR's key
  std::unordered_map<std::uint64_t, Open> filled_;        // by the entry's key
  std::unordered_multimap<std::uint64_t, std::uint64_t> by_victim_;
  std::vector<int> trust_;
};

}  // namespace ratsim::detail
