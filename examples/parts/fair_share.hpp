// A replacement policy that sees the request: it evicts from the source that holds most of the set.
#pragma once

#include <algorithm>
#include <ratsim/mmu/link_mmu.hpp>
#include <span>
#include <vector>

namespace parts {
using namespace ratsim;

class FairShare {
 public:
  static constexpr std::string_view name = "fair_share";

  explicit FairShare(Geometry geometry) : ways_(geometry.ways), entries_(geometry.entries()) {}

  void on_fill(const Slot& slot, const Access& access) { entries_[slot.index()] = {access.source, ++uses_}; }
  void on_hit(const Slot& slot) { entries_[slot.index()].last_use = ++uses_; }
  void on_invalidate(const Slot& /*slot*/) {}

  /// The least recently used entry of the greediest source.
  [[nodiscard]] std::uint32_t victim(std::uint32_t set) const {
    const std::span<const Entry> ways = std::span(entries_).subspan(std::size_t{set} * ways_, ways_);
    const auto rank = [&](const Entry& entry) {
      return std::pair(-std::ranges::count(ways, entry.owner, &Entry::owner), entry.last_use);
    };
    return static_cast<std::uint32_t>(std::ranges::min_element(ways, {}, rank) - ways.begin());
  }

 private:
  struct Entry {
    GpuId owner = 0;
    std::uint64_t last_use = 0;
  };

  std::uint32_t ways_;
  std::vector<Entry> entries_;
  std::uint64_t uses_ = 0;
};

struct WithFairShare : DefaultPolicy {
  using L1Replacement = FairShare;
};

}  // namespace parts
