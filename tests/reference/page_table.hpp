// What is mapped where, and what an entry for a page would cover.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "addresses.hpp"
#include "commands.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"

namespace reference {

class PageTable {
 public:
  explicit PageTable(const MmuSettings& settings)
      : page_shift_(settings.page_shift),
        large_shifts_(settings.large_page_shifts),
        coalesce_(settings.coalesce),
        strict_(settings.strict),
        ranges_(settings.ranges) {
    for (const auto& [page, frame] : settings.mapped) {
      ranges_.push_back({page.first, page.second << page_shift_, frame, power_of_two(page_shift_)});
    }
  }

  // Replaces whatever was mapped there.
  void map(const Range& range) {
    unmap(range.tenant, range.npa, range.bytes);
    ranges_.push_back(range);
  }

  void unmap(Int tenant, Int npa, Int bytes) {
    for (const Range& range : std::exchange(ranges_, {})) {
      if (overlaps(range, {tenant, npa, bytes})) {
        ranges_.push_back(part_of(range, range.npa, npa));
        ranges_.push_back(part_of(range, npa + bytes, end_of(range)));
      } else {
        ranges_.push_back(range);
      }
    }
    std::erase_if(ranges_, [](const Range& range) { return range.bytes <= 0; });
    touched_.erase(touched_.lower_bound({tenant, npa >> page_shift_}),
                   touched_.lower_bound({tenant, (npa + bytes) >> page_shift_}));
  }

  [[nodiscard]] std::optional<Range> range_of(const Key& page) const {
    const auto found = std::ranges::find_if(ranges_, [&](const Range& range) { return covers(range, page); });
    return found == ranges_.end() ? std::nullopt : std::optional(*found);
  }

  // The size of the page that holds this smallest one. It maps nothing.
  [[nodiscard]] Int shift_of(const Key& page) const {
    const std::optional<Range> range = range_of(page);
    Int largest = page_shift_;
    for (const Int shift : large_shifts_) {
      const Range block = block_around(page, shift);
      if (range && range->npa <= block.npa && end_of(block) <= end_of(*range) &&
          spa_at(*range, block.npa) % block.bytes == 0) {
        largest = std::max(largest, shift);
      }
    }
    return largest;
  }

  // Maps the page if this is its first touch. Empty for a fault.
  std::optional<Translation> look_up(const Key& page) {
    if (const std::optional<Range> range = range_of(page)) {
      const Int shift = shift_of(page);
      const Int bytes = power_of_two(shift) * (shift == page_shift_ ? coalesce_ : 1);
      const Int begin = align_down(npa_of(page), bytes);
      return Translation{shift, part_of(*range, begin, begin + bytes)};
    }
    if (strict_) {
      return std::nullopt;
    }
    const auto [place, is_new] = touched_.try_emplace({page.tenant, page.number}, next_free_frame_);
    if (is_new) {
      next_free_frame_ += power_of_two(page_shift_);
    }
    return page_alone(page, place->second);
  }

 private:
  Int page_shift_;
  std::vector<Int> large_shifts_;
  Int coalesce_;
  bool strict_;
  std::vector<Range> ranges_;
  std::map<std::pair<Int, Int>, Int> touched_;  // (tenant, page number) to a frame
  Int next_free_frame_ = power_of_two(44);
};

}  // namespace reference
