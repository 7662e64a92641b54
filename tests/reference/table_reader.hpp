// The walks that a pool has under way, and what each must read in a radix, flat or hashed page table.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "addresses.hpp"
#include "commands.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"
#include "page_table.hpp"
#include "table.hpp"

namespace reference {

struct Walk {
  Key page;
  Int source;
  Int ready;
  Int number = 0;  // in order of queueing
  std::vector<Key> riders{};
  bool lost = false;  // the other pool has answered its miss
  Int start = 0;
  Int level = 0;  // the one being read, or the place in a chain
  Int leaf = 0;
  Int read_ends = 0;
  Int reads = 0;  // that have ended
  std::optional<Int> guess_cycle{};
  Int guessed_frame = 0;
  bool guessed_wrong = false;
};

// Of the walks that have ended.
struct WalkCounts {
  Int walks = 0;
  Int reads = 0;
  Int collisions = 0;
};

class TableReader {
 public:
  explicit TableReader(MmuSettings settings) : settings_(std::move(settings)) {
    if (settings_.table != "radix" && settings_.table != "flat" && settings_.table != "hashed") {
      throw std::invalid_argument("unknown page table: " + settings_.table);
    }
    for (Int level = 0; settings_.table == "radix" && level < leaf_level(settings_.page_shift); ++level) {
      caches_.emplace_back(Shape{at(settings_.pwc_entries, level), settings_.pwc_ways, settings_.pwc_policy,
                                 settings_.pwc_index, settings_.seed});
    }
  }

  Walk& start(Walk walk, Int t, const PageTable& page_table) {
    walk.start = t;
    walk.read_ends = t + settings_.read_latency;
    if (settings_.table == "radix") {
      walk.leaf = leaf_level(page_table.shift_of(walk.page));
      walk.level = probe_caches(walk);
      walk.read_ends += settings_.pwc_latency;
    } else if (settings_.table == "hashed") {
      walk.leaf = place_in_chain(walk.page);
    }
    return running_.emplace_back(std::move(walk));
  }

  // Returns the walks that end, in order of start.
  std::vector<Walk> end_reads(Int t) {
    std::vector<Walk> finished;
    for (Walk& walk : running_) {
      if (walk.read_ends != t) {
        continue;
      }
      ++walk.reads;
      if (walk.level == walk.leaf) {
        finished.push_back(walk);
        ++ended_.walks;
        ended_.reads += walk.reads;
        ended_.collisions += settings_.table == "hashed" ? walk.reads - 1 : 0;
      } else if (settings_.table == "radix") {
        const Int shift = at(settings_.level_shifts, walk.level);
        at(caches_, walk.level).fill({region_key(walk.page, shift), block_around(walk.page, shift)});
      }
      ++walk.level;
      walk.read_ends += settings_.read_latency;
    }
    if (!finished.empty()) {
      std::erase_if(running_, [](const Walk& walk) { return walk.level > walk.leaf; });
    }
    return finished;
  }

  void shoot_down(const Scope& scope) {
    for (Table& cache : caches_) {
      cache.shoot_down(scope);
    }
  }

  // In order of start.
  std::vector<Walk>& running() { return running_; }
  [[nodiscard]] const std::vector<Walk>& running() const { return running_; }

  [[nodiscard]] WalkCounts ended() const { return ended_; }

 private:
  [[nodiscard]] Int leaf_level(Int page_shift) const {
    Int level = 0;
    while (at(settings_.level_shifts, level) > page_shift) {
      ++level;
    }
    return level;
  }

  // Returns the first level that the walk must read.
  Int probe_caches(const Walk& walk) {
    for (Int level = walk.leaf - 1; level >= 0; --level) {
      if (at(caches_, level).look_up(region_key(walk.page, at(settings_.level_shifts, level)))) {
        return level + 1;
      }
    }
    return 0;
  }

  // From 0. A page that is new joins the end.
  Int place_in_chain(const Key& page) {
    const std::uint64_t key = hash_key(page);
    std::vector<std::uint64_t>& chain = chains_[mix(key) % as_unsigned(settings_.buckets)];
    const Int place = std::ranges::find(chain, key) - chain.begin();
    if (place == length(chain)) {
      chain.push_back(key);
    }
    return place;
  }

  MmuSettings settings_;
  std::vector<Table> caches_;  // one for each level above the smallest page's leaf
  std::map<std::uint64_t, std::vector<std::uint64_t>> chains_;  // by bucket
  std::vector<Walk> running_;
  WalkCounts ended_;
};

}  // namespace reference
