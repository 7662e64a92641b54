// The L3: the misses that wait for its lookup, and the hits on their way to the L2.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "addresses.hpp"
#include "commands.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"
#include "table.hpp"
#include "tlb.hpp"

namespace reference {

struct ThirdLookup {
  Key page;
  Int source;
  Int due;  // the cycle of the lookup, and after it the cycle in which it ends
  std::optional<Translation> found{};
};

class ThirdLevel {
 public:
  explicit ThirdLevel(const MmuSettings& settings)
      : latency_(settings.l3_latency),
        tlb_(settings,
             {settings.l3_entries, settings.l3_ways, settings.l3_policy, settings.l3_index, settings.seed}) {}

  // Behind those that already wait for that cycle.
  void enter(const Key& page, Int source, Int cycle) {
    waiting_.insert(std::ranges::upper_bound(waiting_, cycle, {}, &ThirdLookup::due), {page, source, cycle});
  }

  // Returns the misses.
  std::vector<ThirdLookup> look_up(Int t) {
    std::vector<ThirdLookup> misses;
    for (; !waiting_.empty() && waiting_.front().due == t; waiting_.pop_front()) {
      ThirdLookup lookup = waiting_.front();
      lookup.due = t + latency_;
      if (const std::optional<Entry> entry = tlb_.look_up(lookup.page)) {
        lookup.found = Translation{entry->key.shift, entry->range};
        hits_.push_back(lookup);
      } else {
        misses.push_back(lookup);
      }
    }
    return misses;
  }

  // Those that reach the L2 in this cycle.
  std::vector<ThirdLookup> take_hits(Int t) {
    std::vector<ThirdLookup> due;
    for (; !hits_.empty() && hits_.front().due == t; hits_.pop_front()) {
      due.push_back(hits_.front());
    }
    return due;
  }

  void fill(const Key& page, const Translation& found) { tlb_.fill(page, found); }

  void shoot_down(const Scope& scope, Tally& events) {
    tlb_.shoot_down(scope);
    const auto stale = [&](const ThirdLookup& hit) { return overlaps(hit.found->range, scope); };
    for (const ThirdLookup& hit : hits_) {
      if (stale(hit)) {
        enter(hit.page, hit.source, hit.due);
        ++events["l3_hit asked again"];
      }
    }
    std::erase_if(hits_, stale);
  }

 private:
  Int latency_;
  Tlb tlb_;
  std::deque<ThirdLookup> waiting_;
  std::deque<ThirdLookup> hits_;
};

}  // namespace reference
