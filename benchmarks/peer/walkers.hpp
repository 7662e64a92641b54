// The page-table walkers of one Link MMU, and their walk caches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "lru_table.hpp"
#include "paper.hpp"
#include "queues.hpp"
#include "report.hpp"

namespace peer {

class Walkers {
 public:
  explicit Walkers(Result& result) : result_(result) {
    caches_.reserve(Paper::pwc_entries.size());
    for (const std::size_t entries : Paper::pwc_entries) {
      caches_.emplace_back(entries, Paper::pwc_ways);
    }
  }

  void enqueue(Page page, Cycle ready) { queue_.push({ready, page}); }

  // Ends this cycle's reads as far as the next leaf, and returns that leaf's page.
  std::optional<Page> finish_walk(Cycle now) {
    while (!reads_.empty() && reads_.top().end <= now) {
      const Read read = reads_.top();
      reads_.pop();
      if (read.level == Paper::leaf_level) {
        return read.page;
      }
      caches_[read.level].fill(cache_key(read.page, read.level));
      reads_.push({now + Paper::read_latency, read.walk_number, read.level + 1, read.page});
    }
    return std::nullopt;
  }

  void start_walks(Cycle now) {
    while (next_start() <= now) {
      const Page page = queue_.front().page;
      queue_.pop();
      std::size_t level = Paper::leaf_level;
      while (level > 0 && !caches_[level - 1].lookup(cache_key(page, level - 1))) {
        --level;
      }
      reads_.push({now + Paper::pwc_latency + Paper::read_latency, result_.walks++, level, page});
    }
  }

  [[nodiscard]] Cycle next_activity() const {
    return std::min(next_start(), reads_.empty() ? never : reads_.top().end);
  }

 private:
  struct QueuedWalk {
    Cycle ready;
    Page page;
  };

  struct Read {
    Cycle end;
    std::uint64_t walk_number;
    std::size_t level;
    Page page;

    [[nodiscard]] std::pair<Cycle, std::uint64_t> order() const { return {end, walk_number}; }
  };

  static LruTable::Key cache_key(Page page, std::size_t level) {
    return Address{page} >> (Paper::level_shifts[level] - Paper::page_shift);
  }

  [[nodiscard]] Cycle next_start() const {
    return queue_.empty() || reads_.size() == Paper::walkers ? never : queue_.front().ready;
  }

  Result& result_;
  std::vector<LruTable> caches_;
  Fifo<QueuedWalk> queue_;
  // One for each busy walker.
  EarliestFirst<Read> reads_;
};

}  // namespace peer
