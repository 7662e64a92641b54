// The walkers, their queues, the walk caches and the table of guesses: steps 1 and 3 of a cycle.
#pragma once

#include <algorithm>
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
  std::vector<Key> riders{};
  Int start = 0;
  Int level = 0;  // the one being read
  Int leaf = 0;
  Int read_ends = 0;
  Int reads = 0;  // that have ended
  std::optional<Int> guess_cycle{};
  Int guessed_frame = 0;
  bool guessed_wrong = false;
};

struct WalkCounts {
  Int walks = 0;
  Int reads = 0;
};

class Walkers {
 public:
  explicit Walkers(MmuSettings settings)
      : settings_(std::move(settings)),
        pools_(as_unsigned(settings_.walker_partitions)),
        guesses_(optional_table(settings_.speculation_entries)) {
    if (settings_.walker_order != "fifo" && settings_.walker_order != "round_robin") {
      throw std::invalid_argument("unknown order of walks: " + settings_.walker_order);
    }
    if (settings_.walkers % settings_.walker_partitions != 0) {
      throw std::invalid_argument("partitions must divide the walkers");
    }
    for (Int level = 0; level < leaf_level(settings_.page_shift); ++level) {
      caches_.emplace_back(Shape{at(settings_.pwc_entries, level), settings_.pwc_ways, settings_.pwc_policy,
                                 settings_.pwc_index, settings_.seed});
    }
  }

  // Returns whether there is a walk for the page to ride on.
  bool ride(const Key& page) {
    const Int line = settings_.line_entries;
    for (std::vector<Walk>* walks : {&pool_of(page).queued, &running_}) {
      for (Walk& walk : *walks) {
        if (line > 1 && walk.page.tenant == page.tenant && walk.page.number / line == page.number / line) {
          walk.riders.push_back(page);
          return true;
        }
      }
    }
    return false;
  }

  void queue(const Key& page, Int source, Int ready) {
    pool_of(page).queued.push_back({page, source, ready});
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
        --pool_of(walk.page).busy;
        ++ended_.walks;
        ended_.reads += walk.reads;
      } else {
        const Int shift = at(settings_.level_shifts, walk.level);
        at(caches_, walk.level).fill({region_key(walk.page, shift), block_around(walk.page, shift)});
      }
      ++walk.level;
      walk.read_ends += settings_.read_latency;
    }
    std::erase_if(running_, [](const Walk& walk) { return walk.level > walk.leaf; });
    return finished;
  }

  void learn_offset(const Key& page, Int frame) {
    if (guesses_) {
      Range region = block_around(page, settings_.speculation_region_shift);
      region.spa = region.npa + (frame - npa_of(page));
      guesses_->fill({region_key(page, settings_.speculation_region_shift), region});
    }
  }

  void start_walks(Int t, const PageTable& page_table) {
    for (Pool& pool : pools_) {
      while (pool.busy < settings_.walkers / length(pools_) && !pool.queued.empty() &&
             pool.queued.front().ready <= t) {
        start(take_next(pool, t), t, page_table);
        ++pool.busy;
      }
    }
  }

  void shoot_down(const Scope& scope) {
    for (Table& cache : caches_) {
      cache.shoot_down(scope);
    }
    if (guesses_) {
      guesses_->shoot_down(scope);
    }
  }

  // In order of start.
  std::vector<Walk>& running() { return running_; }

  [[nodiscard]] WalkCounts ended() const { return ended_; }

  [[nodiscard]] WalkCounts started() const {
    WalkCounts all = ended_;
    for (const Walk& walk : running_) {
      ++all.walks;
      all.reads += walk.reads;
    }
    return all;
  }

 private:
  struct Pool {
    std::vector<Walk> queued{};  // oldest first, so the ready ones come first
    Int busy = 0;
    Int next_source = 0;
  };

  static Key region_key(const Key& page, Int shift) { return {page.tenant, npa_of(page) >> shift}; }

  Pool& pool_of(const Key& page) { return at(pools_, page.tenant % length(pools_)); }

  [[nodiscard]] Int leaf_level(Int page_shift) const {
    Int level = 0;
    while (at(settings_.level_shifts, level) > page_shift) {
      ++level;
    }
    return level;
  }

  Walk take_next(Pool& pool, Int t) const {
    auto next = pool.queued.begin();
    if (settings_.walker_order == "round_robin") {
      const auto ready_end = std::ranges::upper_bound(pool.queued, t, {}, &Walk::ready);
      next = std::ranges::min_element(next, ready_end, {}, [&](const Walk& walk) {
        return std::pair{walk.source < pool.next_source, walk.source};
      });
    }
    Walk walk = *next;
    pool.queued.erase(next);
    pool.next_source = walk.source + 1;
    return walk;
  }

  void start(Walk walk, Int t, const PageTable& page_table) {
    walk.start = t;
    walk.leaf = leaf_level(page_table.shift_of(walk.page));
    walk.level = probe_caches(walk);
    walk.read_ends = t + settings_.pwc_latency + settings_.read_latency;
    if (guesses_) {
      guess(walk);
    }
    running_.push_back(std::move(walk));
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

  void guess(Walk& walk) {
    const std::optional<Entry> region =
        guesses_->look_up(region_key(walk.page, settings_.speculation_region_shift));
    const Int end = walk.read_ends + (walk.leaf - walk.level) * settings_.read_latency;
    const Int cycle = std::max(end - settings_.speculation_window, walk.start + 1);
    if (region && cycle < end) {
      walk.guess_cycle = cycle;
      walk.guessed_frame = spa_at(region->range, npa_of(walk.page));
    }
  }

  MmuSettings settings_;
  std::vector<Pool> pools_;
  std::optional<Table> guesses_;
  std::vector<Table> caches_;  // one for each level above the smallest page's leaf
  std::vector<Walk> running_;
  WalkCounts ended_;
};

}  // namespace reference
