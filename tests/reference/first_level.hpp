// One L1 and its MSHRs, which one station has or several share.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "addresses.hpp"
#include "commands.hpp"
#include "fates.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"
#include "tlb.hpp"

namespace reference {

struct Accepted {
  Request request;
  Int cycle;
};

// In order of acceptance. A prefetch is an empty one.
using Targets = std::vector<std::optional<Accepted>>;

class FirstLevel {
 public:
  explicit FirstLevel(const MmuSettings& settings)
      : capacity_(settings.l1_mshrs),
        tlb_(settings,
             {settings.l1_entries, settings.l1_ways, settings.l1_policy, settings.l1_index, settings.seed}) {}

  // Null if the page has no MSHR.
  Targets* targets_of(const Key& page) {
    const auto mshr = std::ranges::find(mshrs_, page, &Mshr::page);
    return mshr == mshrs_.end() ? nullptr : &mshr->targets;
  }

  void open_mshr(const Key& page, const std::optional<Accepted>& first) { mshrs_.push_back({page, {first}}); }

  // Fills the L1, unless it is a fault, and returns those that waited.
  Targets free_mshr(const Key& page, const std::optional<Translation>& found) {
    fates_.free_mshr(page, found ? std::optional(tlb_.fill(page, *found)) : std::nullopt);
    const auto mshr = std::ranges::find(mshrs_, page, &Mshr::page);
    Targets targets = std::move(mshr->targets);
    mshrs_.erase(mshr);
    return targets;
  }

  void shoot_down(const Scope& scope) {
    for (const Key& key : tlb_.shoot_down(scope)) {
      fates_.lose(key);
    }
  }

  Tlb& tlb() { return tlb_; }
  Fates& fates() { return fates_; }

  [[nodiscard]] Int open_mshrs() const { return length(mshrs_); }
  [[nodiscard]] bool has_free_mshr() const { return open_mshrs() < capacity_; }
  [[nodiscard]] PrefetchCounts prefetches() const { return fates_.counts(); }

 private:
  struct Mshr {
    Key page;
    Targets targets;
  };

  Int capacity_;
  Tlb tlb_;
  std::vector<Mshr> mshrs_;
  Fates fates_;
};

}  // namespace reference
