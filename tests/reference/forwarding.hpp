// The second pool of walkers, and which walks are sent to it.
#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "addresses.hpp"
#include "commands.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"
#include "page_table.hpp"
#include "table_reader.hpp"

namespace reference {

class Forwarding {
 public:
  explicit Forwarding(MmuSettings settings) : settings_(std::move(settings)), reader_(settings_) {}

  // Returns the walks that answer their miss.
  std::vector<Walk> end_reads(Int t, Tally& events) {
    std::vector<Walk> winners;
    for (const Walk& walk : reader_.end_reads(t)) {
      if (!held(walk.page)) {
        ++counters_["forward.misdirected"];
      } else if (walk.lost) {
        ++events["second pool lost"];
      } else {
        ++counters_["forward.won"];
        winners.push_back(walk);
      }
    }
    return winners;
  }

  // `waiting` has the first pool's walks that are ready and still wanted, oldest first.
  void forward(const std::vector<Walk>& waiting, Int t) {
    Int queued = 0;
    for (const Walk& walk : waiting) {
      ++queued;
      if (walk.ready == t && queued > settings_.forward_threshold && named(walk.page)) {
        queue_.push_back({walk.page, walk.source, t + settings_.forward_round_trip});
        ++counters_["forward.sent"];
      }
    }
  }

  void start_walks(Int t, const PageTable& page_table, Tally& events) {
    while (length(reader_.running()) < settings_.forward_walkers && !queue_.empty() &&
           queue_.front().ready <= t) {
      if (queue_.front().lost) {
        ++events["second pool dropped"];
      } else {
        reader_.start(queue_.front(), t, page_table);
      }
      queue_.pop_front();
    }
  }

  // The first pool has answered the page's miss.
  void concede(const Key& page) {
    for (Walk& walk : queue_) {
      walk.lost = walk.lost || walk.page == page;
    }
    for (Walk& walk : reader_.running()) {
      walk.lost = walk.lost || walk.page == page;
    }
  }

  void shoot_down(const Scope& scope) { reader_.shoot_down(scope); }

  [[nodiscard]] bool at_rest() const { return queue_.empty() && reader_.running().empty(); }
  [[nodiscard]] WalkCounts ended() const { return reader_.ended(); }
  [[nodiscard]] const Tally& counters() const { return counters_; }

 private:
  static bool below(std::uint64_t hash, Int millionths) {
    return hash % as_unsigned(million) < as_unsigned(millionths);
  }

  [[nodiscard]] bool held(const Key& page) const {
    return below(mix(hash_key(page)), settings_.forward_held);
  }

  [[nodiscard]] bool named(const Key& page) const {
    return held(page) || below(mix(mix(hash_key(page))), settings_.forward_false_positives);
  }

  MmuSettings settings_;
  std::deque<Walk> queue_;
  TableReader reader_;
  Tally counters_;
};

}  // namespace reference
