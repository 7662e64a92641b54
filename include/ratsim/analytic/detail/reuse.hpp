#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ratsim/core/detail/pool.hpp"
#include "ratsim/table/set_index.hpp"

namespace ratsim::detail {

/// How each access of one table relates to the others of its page.
struct Reuse {
  static constexpr std::uint32_t none = no_slot;

  /// The other pages that were used since the last access; `none` for the first.
  std::vector<std::uint32_t> distance;
  /// The position of the next access, or `none`.
  std::vector<std::uint32_t> next;

  /// One pass. A Fenwick tree counts the positions that are still their page's latest.
  explicit Reuse(std::span<const PageKey> pages) : distance(pages.size(), none), next(pages.size(), none) {
    std::vector<std::uint32_t> tree(pages.size() + 1);
    const auto change = [&tree](std::size_t position, std::uint32_t amount) {
      for (std::size_t node = position + 1; node < tree.size(); node += node & -node) {
        tree[node] += amount;
      }
    };
    std::unordered_map<std::uint64_t, std::uint32_t> latest;
    for (std::uint32_t now = 0; now < pages.size(); ++now) {
      if (const auto [page, first] = latest.try_emplace(pages[now].bits(), now); !first) {
        const std::uint32_t before = std::exchange(page->second, now);
        distance[now] = static_cast<std::uint32_t>(latest.size());
        for (std::size_t node = std::size_t{before} + 1; node > 0; node &= node - 1) {
          distance[now] -= tree[node];
        }
        next[before] = now;
        change(before, UINT32_MAX);
      }
      change(now, 1);
    }
  }
};

/// Belady's rule, with no bypass: a full set loses the page whose next use is furthest off.
class BeladyTable {
 public:
  explicit BeladyTable(const TableSpec& spec) : ways_(geometry_of(spec).ways), index_(spec) {}

  /// Returns whether the access at position `now` hits.
  bool access(PageKey page, std::uint32_t now, std::uint32_t next) {
    std::multiset<std::uint32_t>& next_uses = sets_[index_.set_of(page)];
    // A page that is present is waiting for exactly this position, the earliest of all.
    const bool hit = !next_uses.empty() && *next_uses.begin() == now;
    if (hit || next_uses.size() == ways_) {
      auto entry = next_uses.extract(hit ? next_uses.begin() : std::prev(next_uses.end()));
      entry.value() = next;
      next_uses.insert(std::move(entry));
    } else {
      next_uses.insert(next);
    }
    return hit;
  }

 private:
  std::uint32_t ways_;
  NamedIndex index_;
  std::unordered_map<std::uint32_t, std::multiset<std::uint32_t>> sets_;
};

}  // namespace ratsim::detail
