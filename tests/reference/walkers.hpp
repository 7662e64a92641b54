// The page table, its walk caches and the walkers: steps 1 and 3 of a cycle.
#pragma once

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "integers.hpp"
#include "mmu_types.hpp"
#include "table.hpp"

namespace reference {

struct FinishedWalk {
  Key page;
  Int start;
  std::optional<Int> frame;  // empty for a fault
};

class Walkers {
 public:
  explicit Walkers(MmuSettings settings) : settings_(std::move(settings)) {
    for (Int level = 0; at(settings_.level_shifts, level) > settings_.page_shift; ++level) {
      caches_.emplace_back(at(settings_.pwc_entries, level), settings_.pwc_ways, settings_.pwc_policy);
    }
  }

  void queue(const Key& page, Int ready) { queued_.push_back({page, ready}); }

  std::vector<FinishedWalk> end_reads(Int t) {
    std::vector<FinishedWalk> finished;
    for (Walk& walk : running_) {
      if (walk.read_ends != t) {
        continue;
      }
      ++reads_;
      if (walk.level == leaf_level()) {
        finished.push_back({walk.page, walk.start, frame_of(walk.page)});
      } else {
        at(caches_, walk.level).fill(cache_key(walk.page, walk.level), 0);
      }
      ++walk.level;
      walk.read_ends += settings_.read_latency;
    }
    std::erase_if(running_, [this](const Walk& walk) { return walk.level > leaf_level(); });
    return finished;
  }

  void start_walks(Int t) {
    while (length(running_) < settings_.walkers && !queued_.empty() && queued_.front().ready <= t) {
      const Key page = queued_.front().page;
      queued_.pop_front();
      running_.push_back({page, t, probe_caches(page), t + settings_.pwc_latency + settings_.read_latency});
      ++walks_;
    }
  }

  [[nodiscard]] Int walks() const { return walks_; }
  [[nodiscard]] Int reads() const { return reads_; }

 private:
  struct QueuedWalk {
    Key page;
    Int ready;
  };

  struct Walk {
    Key page;
    Int start;
    Int level;  // the one being read
    Int read_ends;
  };

  [[nodiscard]] Int leaf_level() const { return length(caches_); }

  [[nodiscard]] Key cache_key(const Key& page, Int level) const {
    const Int npa = page.number << settings_.page_shift;
    return {page.tenant, npa >> at(settings_.level_shifts, level)};
  }

  // Returns the first level that the walk must read.
  Int probe_caches(const Key& page) {
    for (Int level = leaf_level() - 1; level >= 0; --level) {
      if (at(caches_, level).look_up(cache_key(page, level))) {
        return level + 1;
      }
    }
    return 0;
  }

  std::optional<Int> frame_of(const Key& page) {
    const std::pair key{page.tenant, page.number};
    if (!settings_.mapped.contains(key)) {
      if (settings_.strict) {
        return std::nullopt;
      }
      settings_.mapped[key] = next_free_frame_;
      next_free_frame_ += Int{1} << settings_.page_shift;
    }
    return settings_.mapped.at(key);
  }

  MmuSettings settings_;
  std::vector<Table> caches_;  // one for each level above the leaf
  std::deque<QueuedWalk> queued_;
  std::vector<Walk> running_;  // in order of start
  Int next_free_frame_ = Int{1} << 44;
  Int walks_ = 0;
  Int reads_ = 0;
};

}  // namespace reference
