// The ordering and the structures of docs/structures.md, at random, on top of `random_mmu` and any
// mechanisms.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "support/random_mechanisms.hpp"

namespace support {

inline void add_random_third_level(Dice& dice, reference::MmuSettings& s) {
  // Mostly larger than the L2, or it would seldom hit.
  const Int ways = dice.pick({0, 1, 2, 4});
  s.l3_ways = ways * s.way_partitions;
  s.l3_entries = dice.pick({2, 7, 16}) * std::max<Int>(ways, 1) * s.way_partitions;
  s.l3_latency = dice.pick({1, 2, 5, 11, 30});
  s.l3_policy = dice.one_in(2) ? "lru" : random_policy(dice, s.l3_entries, s.l3_ways, s.way_partitions);
  s.l3_index = dice.one_in(3) ? "hashed" : "modulo";
}

inline void add_random_forwarding(Dice& dice, reference::MmuSettings& s) {
  // Nothing is forwarded unless walks queue.
  s.walkers = dice.pick({1, 1, 2}) * s.walker_partitions;
  s.l2_mshrs = std::max(s.l2_mshrs, dice.pick({2, 5, 64}));
  s.forward_walkers = dice.pick({1, 2, 8});
  s.forward_threshold = dice.pick({0, 0, 1, 3});
  s.forward_round_trip = dice.pick({0, 1, 3, 12, 40});
  s.forward_held = dice.pick({1'000'000, 1'000'000, 600'000, 0});
  s.forward_false_positives = dice.pick({0, 400'000, 1'000'000});
}

/// Each is on in some of the draws, so that they are tried alone and together.
inline void add_random_structures(Dice& dice, reference::MmuSettings& s) {
  s.ordering = dice.pick<std::string>({"region", "region", "station", "none"});
  if (dice.one_in(4)) {
    return;
  }
  const Int rarity = dice.pick({2, 2, 4});
  const auto on = [&] { return dice.one_in(rarity); };
  if (on()) {
    s.l1_shared_by = s.stations == 4 && dice.one_in(2) ? 2 : s.stations;
  }
  if (on()) {
    s.l2_banks = dice.between(2, 4);
    // A bank only waits alone when the MSHRs run out.
    s.l2_mshrs = dice.pick({1, s.l2_mshrs});
  }
  if (on()) {
    add_random_third_level(dice, s);
  }
  if (on()) {
    s.table = dice.pick<std::string>({"flat", "hashed", "hashed"});
    s.buckets = dice.pick({7, 16, 61});
  }
  if (on()) {
    add_random_forwarding(dice, s);
  }
}

/// Pages of less than 256 B, which are then the regions that keep their order. Call it before any mechanisms.
inline void shrink_pages(reference::MmuSettings& s) {
  const Int less = s.page_shift - 7;
  s.page_shift -= less;
  s.level_shifts = {20, 14, 11, 9, 7};
  for (auto& [page, frame] : s.mapped) {
    frame >>= less;
  }
}

/// What has come up in a run of seeds: the reference's events and its named counters.
class Coverage {
 public:
  explicit Coverage(std::uint64_t usual_seeds) : shortened_(seeds(usual_seeds) < usual_seeds) {}

  template <class Result>
  void add(const Result& result) {
    reference::add(seen_, result.events);
    reference::add(seen_, result.counters);
  }

  /// Those that came up less often than `least`. A shortened run need not reach any.
  [[nodiscard]] std::vector<std::string> rare(std::initializer_list<const char*> names, Int least) const {
    std::vector<std::string> found;
    for (const char* name : names) {
      if (!shortened_ && (!seen_.contains(name) || seen_.at(name) < least)) {
        found.emplace_back(name);
      }
    }
    return found;
  }

  /// The same for what needs no mechanism or command.
  [[nodiscard]] std::vector<std::string> rare_in_structures(Int least) const {
    return rare({"hit delayed by region", "hit delayed by station", "miss delayed by station",
                 "joined another station's MSHR", "passed a waiting bank", "l3_hit", "walker.collisions",
                 "forward.sent", "forward.won", "forward.misdirected", "first pool dropped",
                 "first pool lost", "second pool dropped", "second pool lost"},
                least);
  }

 private:
  bool shortened_;
  reference::Tally seen_;
};

}  // namespace support
