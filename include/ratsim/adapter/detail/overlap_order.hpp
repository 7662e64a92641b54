#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ratsim/core/address.hpp"

namespace ratsim::detail {

/// Keeps accesses to the same bytes in order, unless both only read. The MMU does that within one station,
/// source and 256 B region, so this holds back only what overlaps across those.
class OverlapOrder {
 public:
  struct Access {
    /// Only accesses of one stream are ordered.
    std::uint64_t stream = 0;
    Npa npa{};
    Bytes bytes{};
    bool writes = false;
  };

  void add(std::uint64_t id, const Access& access) {
    longest_ = std::max(longest_, access.bytes);
    Entry& entry = entries_[id] = {.access = access};
    const std::uint64_t start = access.npa.value();
    const auto end = by_place_.lower_bound({access.stream, start + access.bytes.count(), 0});
    for (auto at = by_place_.lower_bound({access.stream, start - std::min(start, longest_.count()), 0});
         at != end; ++at) {
      Entry& earlier = *at->second;
      if ((access.writes || earlier.access.writes) &&
          earlier.access.npa + earlier.access.bytes > access.npa) {
        earlier.followers.push_back(id);
        ++entry.awaited;
      }
    }
    by_place_[{access.stream, start, id}] = &entry;
  }

  /// Calls `go` as soon as those that it must follow have gone.
  void release(std::uint64_t id, std::function<void()> go) {
    entries_.at(id).go = std::move(go);
    for (std::deque<std::uint64_t> next = {id}; !next.empty(); next.pop_front()) {
      if (--entries_.at(next.front()).awaited == 0) {
        const Entry entry = std::move(entries_.extract(next.front()).mapped());
        by_place_.erase({entry.access.stream, entry.access.npa.value(), next.front()});
        next.insert(next.end(), entry.followers.begin(), entry.followers.end());
        entry.go();
      }
    }
  }

 private:
  struct Entry {
    Access access{};
    /// Its own release counts too.
    std::size_t awaited = 1;
    std::vector<std::uint64_t> followers{};
    std::function<void()> go{};
  };

  std::unordered_map<std::uint64_t, Entry> entries_;
  std::map<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>, Entry*> by_place_;
  Bytes longest_;
};

}  // namespace ratsim::detail
