// Random policies and mechanisms on top of `random_mmu`.
#pragma once

#include <bit>
#include <string>

#include "support/random_settings.hpp"

namespace support {

inline std::string random_policy(Dice& dice, Int entries, Int ways, Int parts = 1) {
  const Int all_ways = ways == 0 ? entries : ways;
  while (true) {
    auto name = dice.pick<std::string>({"lru", "fifo", "clock", "plru", "random", "srrip", "brrip", "drrip"});
    if ((name != "plru" || std::has_single_bit(u32(all_ways / parts))) &&
        (name != "drrip" || entries > all_ways)) {
      return name;
    }
  }
}

inline reference::Grant random_grant(Dice& dice, Int page_shift) {
  return {.tenant = dice.between(0, 1),
          .npa = dice.between(0, 20 << page_shift),
          .bytes = dice.between(1, 30 << page_shift),
          .rights = dice.pick<std::string>({"-", "r", "w", "rw", "a", "rwa"}),
          .source = dice.one_in(2) ? std::optional(dice.between(0, 2)) : std::nullopt};
}

/// Often aligned alike in both spaces, so that large pages fit.
inline reference::Range random_range(Dice& dice, Int tenant, Int first_page, Int page_shift) {
  const Int frame = first_page + dice.between(1, 99) * dice.pick({1, 16, 16});
  return {tenant, first_page << page_shift, frame << page_shift, dice.between(1, 24) << page_shift};
}

inline void add_random_policies(Dice& dice, reference::MmuSettings& s) {
  if (dice.one_in(3)) {
    s.way_partitions = 2;
    for (Int* size : {&s.l1_entries, &s.l1_ways, &s.l2_entries, &s.l2_ways}) {
      *size *= 2;
    }
  }
  s.l2_entries *= dice.pick({1, 1, 4});
  s.l1_policy = random_policy(dice, s.l1_entries, s.l1_ways, s.way_partitions);
  s.l2_policy = random_policy(dice, s.l2_entries, s.l2_ways, s.way_partitions);
  s.pwc_policy = dice.pick<std::string>({"lru", "clock", "random", "brrip"});
  for (std::string* index : {&s.l1_index, &s.l2_index, &s.pwc_index}) {
    *index = dice.one_in(3) ? "hashed" : "modulo";
  }
  s.seed = dice.between(0, 9);
  s.walker_order = dice.one_in(2) ? "round_robin" : "fifo";
  s.walker_partitions = dice.pick({1, 1, 2});
  s.walkers *= s.walker_partitions;
}

/// Each is on in some of the draws, so that they are tried alone and together.
inline void add_random_mechanisms(Dice& dice, reference::MmuSettings& s) {
  const Int rarity = dice.pick({2, 5});
  const auto on = [&] { return dice.one_in(rarity); };
  if (on()) {
    add_random_policies(dice, s);
  }
  s.mapped.clear();
  for (Int tenant = 0; tenant < 2; ++tenant) {
    for (Int page = dice.between(0, 2); page < 60; page += dice.pick({0, 0, 3})) {
      page += s.ranges.emplace_back(random_range(dice, tenant, page, s.page_shift)).bytes >> s.page_shift;
    }
  }
  if (dice.one_in(2)) {
    s.prefetch_policy = dice.pick<std::string>({"next_page", "stride", "distance", "leader_follower"});
  }
  s.prefetch_level = dice.one_in(2) ? "l1" : "l2";
  s.prefetch_ahead = dice.between(1, 3);
  s.prefetch_queue = dice.pick({1, 3, 1024});
  s.prefetch_rows = dice.pick({1, 2, 256});
  s.line_entries = on() ? dice.pick({2, 3, 8}) : 1;
  s.speculation_entries = on() ? dice.between(1, 3) : 0;
  s.speculation_region_shift = s.page_shift + dice.between(0, 5);
  s.speculation_window = dice.pick({0, 1, 3, 100});
  s.speculation_penalty = dice.pick({0, 2, 15});
  if (on()) {
    s.large_page_shifts = {s.page_shift + dice.between(1, 2), s.page_shift + 4};
  }
  s.coalesce = on() ? dice.pick({2, 8}) : 1;
  s.range_entries = on() ? dice.between(1, 3) : 0;
  s.check = on();
  s.check_latency = dice.between(0, 3);
  s.grants.resize(s.check ? 6 : 0);
  std::ranges::generate(s.grants, [&] { return random_grant(dice, s.page_shift); });
  s.private_entries = on();
  s.shootdown_latency = dice.pick({0, 1, 4, 25});
}

}  // namespace support
