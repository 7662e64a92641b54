#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ratsim/mmu/level.hpp"

namespace ratsim {

/// Misses ride on a walk whose leaf read brings their entries in the same cache line.
class WalkMerging {
 public:
  static constexpr std::string_view switch_key = "walker.line_entries";
  static constexpr bool takes_misses_early = true;
  [[nodiscard]] static bool is_on(const Config& config) { return config.walker.line_entries != 1; }

  explicit WalkMerging(Setup& setup)
      : page_size_(setup.config().mmu.page_size),
        line_entries_(detail::checked_count(switch_key, setup.config().walker.line_entries, 512)) {}

  void request(const Miss& miss, LevelPort& port) {
    if (const auto [line, first] = riders_.try_emplace(line_of(miss)); first) {
      port.pass(miss);
    } else {
      ++port.stats().merged_walks;
      line->second.push_back(miss);
    }
  }

  void fill(const Fill& fill, LevelPort& port) {
    port.answer(fill);
    if (fill.provisional) {
      return;
    }
    const auto line = riders_.extract(line_of(fill.miss));
    for (Miss rider : line.mapped()) {
      // It may have joined so late that the walk ends before the level above is through with it.
      rider.ready = std::min(rider.ready, fill.due);
      Fill ride =
          walked(rider, port.page_table().translate(rider.npa, rider.tenant), fill.walk_start, fill.due);
      ride.outcome = Outcome::l2_merge;
      port.answer(ride);
    }
  }

  static void invalidate(const Scope& /*scope*/) {}

 private:
  [[nodiscard]] std::uint64_t line_of(const Miss& miss) const {
    return PageKey(PageNumber((miss.npa - Npa{}) / page_size_ / line_entries_), miss.tenant).bits();
  }

  Bytes page_size_;
  std::uint32_t line_entries_;
  std::unordered_map<std::uint64_t, std::vector<Miss>> riders_;  // for each line that has a walk
};

}  // namespace ratsim
