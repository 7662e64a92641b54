#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/scope.hpp"
#include "ratsim/mmu/detail/tlb_level.hpp"

namespace ratsim::detail {

/// Whole mapped ranges, from the least recently used.
class RangeTlb {
 public:
  explicit RangeTlb(const Config& config)
      : most_(config.range.entries == 0 ? 0 : checked_count("range.entries", config.range.entries, 4096)) {}

  [[nodiscard]] bool on() const { return most_ > 0; }

  /// From when the address hits; `never` if its range is absent.
  [[nodiscard]] Cycles usable_from(const Query& query) const {
    const auto found = find(query);
    return found == entries_.end() ? never<Cycles> : found->usable_from;
  }

  /// The range must be present.
  void touch(const Query& query) {
    const auto found = entries_.begin() + (find(query) - entries_.cbegin());
    std::rotate(found, found + 1, entries_.end());
  }

  void add(const Mapping& range, Cycles usable_from) {
    if (entries_.size() == most_) {
      entries_.erase(entries_.begin());
    }
    entries_.push_back({range, usable_from});
  }

  void invalidate(const Scope& scope) {
    std::erase_if(entries_, [&](const Entry& entry) {
      return scope.overlaps(entry.range.tenant, entry.range.npa, entry.range.bytes);
    });
  }

 private:
  struct Entry {
    Mapping range;
    Cycles usable_from;
  };

  [[nodiscard]] std::vector<Entry>::const_iterator find(const Query& query) const {
    return std::ranges::find_if(entries_, [&](const Entry& entry) {
      return entry.range.tenant == query.tenant && entry.range.npa <= query.npa &&
             query.npa - entry.range.npa < entry.range.bytes;
    });
  }

  std::size_t most_;
  std::vector<Entry> entries_;
};

}  // namespace ratsim::detail
