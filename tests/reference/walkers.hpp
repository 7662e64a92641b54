// The first pool of walkers, its queues and the table of guesses: steps 1 and 3 of a cycle.
#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "addresses.hpp"
#include "commands.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"
#include "occupancy.hpp"
#include "page_table.hpp"
#include "table.hpp"
#include "table_reader.hpp"

namespace reference {

class Walkers {
 public:
  explicit Walkers(MmuSettings settings)
      : settings_(std::move(settings)),
        pools_(as_unsigned(settings_.walker_partitions)),
        guesses_(optional_table(settings_.speculation_entries)),
        reader_(settings_) {
    if (settings_.walker_order != "fifo" && settings_.walker_order != "round_robin") {
      throw std::invalid_argument("unknown order of walks: " + settings_.walker_order);
    }
    if (settings_.walkers % settings_.walker_partitions != 0) {
      throw std::invalid_argument("partitions must divide the walkers");
    }
  }

  // Returns whether there is a walk for the page to ride on.
  bool ride(const Key& page) {
    const Int line = settings_.line_entries;
    for (std::vector<Walk>* walks : {&pool_of(page).queued, &reader_.running()}) {
      for (Walk& walk : *walks) {
        if (line > 1 && !walk.lost && walk.page.tenant == page.tenant &&
            walk.page.number / line == page.number / line) {
          walk.riders.push_back(page);
          return true;
        }
      }
    }
    return false;
  }

  void queue(const Key& page, Int source, Int ready) {
    pool_of(page).queued.push_back(
        {.page = page, .source = source, .ready = ready, .number = next_number_++});
  }

  // Returns the walks that end, in order of start.
  std::vector<Walk> end_reads(Int t) {
    std::vector<Walk> finished = reader_.end_reads(t);
    for (const Walk& walk : finished) {
      --pool_of(walk.page).busy;
    }
    return finished;
  }

  // The second pool has answered the page's miss. Returns the riders, which share that answer.
  std::vector<Key> concede(const Key& page) {
    for (std::vector<Walk>* walks : {&pool_of(page).queued, &reader_.running()}) {
      for (Walk& walk : *walks) {
        if (walk.page == page && !walk.lost) {
          walk.lost = true;
          return std::exchange(walk.riders, {});
        }
      }
    }
    throw std::logic_error("a forwarded walk has no twin");
  }

  void learn_offset(const Key& page, Int frame) {
    if (guesses_) {
      Range region = block_around(page, settings_.speculation_region_shift);
      region.spa = region.npa + (frame - npa_of(page));
      guesses_->fill({region_key(page, settings_.speculation_region_shift), region});
    }
  }

  void start_walks(Int t, const PageTable& page_table, Tally& events) {
    for (Pool& pool : pools_) {
      while (pool.busy < settings_.walkers / length(pools_) && !pool.queued.empty() &&
             pool.queued.front().ready <= t) {
        const Walk walk = take_next(pool, t);
        if (walk.lost) {
          ++events["first pool dropped"];
        } else {
          guess(reader_.start(walk, t, page_table));
          ++pool.busy;
        }
      }
    }
  }

  void shoot_down(const Scope& scope) {
    reader_.shoot_down(scope);
    if (guesses_) {
      guesses_->shoot_down(scope);
    }
  }

  // In order of start.
  std::vector<Walk>& running() { return reader_.running(); }

  // The walks that are ready and still wanted, oldest first.
  [[nodiscard]] std::vector<Walk> waiting(Int t) const {
    std::vector<Walk> walks;
    for (const Pool& pool : pools_) {
      std::ranges::copy_if(pool.queued, std::back_inserter(walks),
                           [t](const Walk& walk) { return walk.ready <= t && !walk.lost; });
    }
    std::ranges::sort(walks, {}, &Walk::number);
    return walks;
  }

  // The partitions count as one.
  void count(Int t, Occupancies& occupancy) const {
    Int queued = 0;
    for (const Pool& pool : pools_) {
      queued += ready_by(t, pool.queued, &Walk::ready);
    }
    occupancy.walker_queue.count(queued);
    occupancy.walkers.count(length(reader_.running()));
  }

  [[nodiscard]] bool at_rest() const {
    return std::ranges::all_of(pools_,
                               [](const Pool& pool) { return pool.queued.empty() && pool.busy == 0; });
  }

  [[nodiscard]] WalkCounts ended() const { return reader_.ended(); }

 private:
  struct Pool {
    std::vector<Walk> queued{};  // oldest first, so the ready ones come first
    Int busy = 0;
    Int next_source = 0;
  };

  Pool& pool_of(const Key& page) { return at(pools_, page.tenant % length(pools_)); }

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

  void guess(Walk& walk) {
    const std::optional<Entry> region =
        guesses_ ? guesses_->look_up(region_key(walk.page, settings_.speculation_region_shift))
                 : std::nullopt;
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
  TableReader reader_;
  Int next_number_ = 0;
};

}  // namespace reference
