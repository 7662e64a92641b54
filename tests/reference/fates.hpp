// The open prefetches of one TLB, and what becomes of them.
#pragma once

#include <algorithm>
#include <compare>
#include <map>
#include <optional>
#include <vector>

#include "addresses.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"
#include "table.hpp"
#include "tlb.hpp"

namespace reference {

// Whose trust in whom a prefetch moves.
struct Following {
  Int station;
  Int leader;

  auto operator<=>(const Following&) const = default;
};

class Fates {
 public:
  void issue(const Key& page, std::optional<Following> following) {
    ++counts_.issued;
    open_.push_back({page, following});
  }

  void count_redundant() { ++counts_.redundant; }
  void count_dropped() { ++counts_.dropped; }

  // Returns whether it makes a prefetch timely.
  bool demand_hit(const Key& entry) {
    return close(counts_.timely, +1, [&](const Open& open) { return open.entry == entry; });
  }

  // The demand opens or joins an MSHR. Returns whether it makes a prefetch late.
  bool demand_miss(const Key& page) {
    const bool late = close(counts_.late, +1, [&](const Open& open) { return in_mshr(open, page); });
    close(counts_.polluting, -1, [&](const Open& open) {
      return open.evicted && open.evicted->key.owner == page.owner && covers(open.evicted->range, page);
    });
    return late;
  }

  // The entry is evicted, shot down or filled again.
  void lose(const Key& entry) {
    close(counts_.unused, -1, [&](const Open& open) { return open.entry == entry; });
  }

  void note_fill(const Filled& filled) {
    lose(filled.key);
    if (filled.evicted) {
      lose(filled.evicted->key);
    }
  }

  // The page's MSHR is freed, with a fill or else a fault.
  void free_mshr(const Key& page, const std::optional<Filled>& filled) {
    if (!filled) {
      close(counts_.unused, -1, [&](const Open& open) { return in_mshr(open, page); });
      return;
    }
    note_fill(*filled);
    for (Open& open : open_) {
      if (in_mshr(open, page)) {
        open.entry = filled->key;
        open.evicted = filled->evicted;
      }
    }
  }

  // The trust of an L1's stations lives here, since the fates of their prefetches move it.
  [[nodiscard]] Int trust(Following who) const { return trust_.contains(who) ? trust_.at(who) : 2; }
  void move_trust(Following who, Int change) { trust_[who] = std::clamp<Int>(trust(who) + change, 0, 3); }

  [[nodiscard]] PrefetchCounts counts() const {
    PrefetchCounts now = counts_;
    now.unused += length(open_);
    return now;
  }

 private:
  struct Open {
    Key page;
    std::optional<Following> following;
    std::optional<Key> entry{};  // once it has filled one
    std::optional<Entry> evicted{};
  };

  static bool in_mshr(const Open& open, const Key& page) { return !open.entry && open.page == page; }

  // Returns whether any prefetch meets this fate.
  template <class Meets>
  bool close(Int& count, Int change_of_trust, Meets meets) {
    for (const Open& open : open_) {
      if (meets(open)) {
        ++count;
        if (open.following) {
          move_trust(*open.following, change_of_trust);
        }
      }
    }
    return std::erase_if(open_, meets) != 0;
  }

  std::vector<Open> open_;
  std::map<Following, Int> trust_;
  PrefetchCounts counts_;
};

}  // namespace reference
