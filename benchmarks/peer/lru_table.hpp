// A set-associative table with LRU replacement: a TLB or a walk cache.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "paper.hpp"

namespace peer {

class LruTable {
 public:
  using Key = std::uint64_t;

  // The number of sets must be a power of two.
  LruTable(std::size_t entries, std::size_t ways)
      : entries_(entries), ways_(ways), set_mask_(entries / ways - 1) {}

  bool lookup(Key key) {
    for (Entry& entry : set_of(key)) {
      if (entry.key == key) {
        entry.last_use = ++uses_;
        return true;
      }
    }
    return false;
  }

  void fill(Key key) {
    if (!lookup(key)) {
      const std::span<Entry> set = set_of(key);
      *std::ranges::min_element(set, {}, &Entry::last_use) = {key, ++uses_};
    }
  }

 private:
  // An empty way looks oldest, so it is filled first.
  struct Entry {
    Key key = never;
    std::uint64_t last_use = 0;
  };

  std::span<Entry> set_of(Key key) { return std::span(entries_).subspan((key & set_mask_) * ways_, ways_); }

  std::vector<Entry> entries_;
  std::size_t ways_;
  std::size_t set_mask_;
  std::uint64_t uses_ = 0;
};

}  // namespace peer
