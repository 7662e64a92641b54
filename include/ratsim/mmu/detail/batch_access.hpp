#pragma once

#include <algorithm>
#include <concepts>

#include "ratsim/mmu/link_mmu.hpp"

namespace ratsim::detail {

/// The batch calls in their barest form, for a caller that has checked its requests and needs no records.
struct BatchAccess {
  template <MmuPolicy Policy>
  [[nodiscard]] static Station<Policy>& station(LinkMMU<Policy>& mmu, StationId number) {
    return mmu.stations_[number];
  }

  template <MmuPolicy Policy>
  [[nodiscard]] static SharedLevelsOf<Policy>& shared(LinkMMU<Policy>& mmu) {
    return mmu.shared_;
  }

  template <MmuPolicy Policy>
  [[nodiscard]] static MmuStats& stats(LinkMMU<Policy>& mmu) {
    return mmu.stats_;
  }

  /// Gives back the memory that an idle MMU's queues have grown to.
  template <MmuPolicy Policy>
  static void trim(LinkMMU<Policy>& mmu) {
    for (Station<Policy>& station : mmu.stations_) {
      station.trim();
    }
  }

  /// Prefetches and shootdowns do not count.
  template <MmuPolicy Policy>
  [[nodiscard]] static bool has_requests(const LinkMMU<Policy>& mmu) {
    return std::ranges::any_of(mmu.stations_, &Station<Policy>::has_requests);
  }

  /// Goes back to `cycle`, if the MMU is past it. Nothing may have happened since.
  template <MmuPolicy Policy>
  static void rewind(LinkMMU<Policy>& mmu, Cycles cycle) {
    mmu.now_ = std::min(mmu.now_, cycle);
  }
};

}  // namespace ratsim::detail
