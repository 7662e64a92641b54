#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "ratsim/mmu/prefetcher.hpp"

namespace ratsim {

/// Prefetches what another station has just walked for, as long as following that station has paid.
class LeaderFollower {
 public:
  static constexpr std::string_view name = "leader_follower";

  LeaderFollower(const PrefetchSpec& /*spec*/, Setup& setup) : trust_(setup.config().pod.stations, trusted) {
    setup.add_storage({.name = "leader_counters", .entries = trust_.size(), .data_bits = 2});
  }

  static void on_first_touch(const FirstTouch& /*touch*/, PageSteps& /*steps*/) {}

  /// A hit in the L2 is a miss that a prefetch would have saved.
  void on_fill(const FillNotice& fill, Prefetches& /*wanted*/) {
    if (fill.access.cause == Cause::demand && fill.outcome == Outcome::l2_hit) {
      for (StationId leader = 0; leader < trust_.size(); ++leader) {
        change_trust(leader, +1);
      }
    }
  }

  void on_other_fill(const FillNotice& fill, Prefetches& wanted) const {
    const Access& leader = fill.access;
    if (leader.cause == Cause::demand && fill.outcome == Outcome::walk && trust_[leader.station] >= trusted) {
      wanted.push_back({fill.page, leader.tenant, leader.source, TlbName::l1, leader.station + 1});
    }
  }

  /// The guide's prefetches have the tag 0.
  void on_prefetch_end(const PrefetchEnd& end) {
    using enum PrefetchFate;
    if (end.prefetch.tag > 0 && end.fate != redundant && end.fate != dropped) {
      change_trust(end.prefetch.tag - 1, end.fate == timely || end.fate == late ? +1 : -1);
    }
  }

 private:
  static constexpr int trusted = 2;

  void change_trust(StationId leader, int change) {
    trust_[leader] = std::clamp(trust_[leader] + change, 0, trusted + 1);
  }

  std::vector<int> trust_;
};

}  // namespace ratsim
