#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "ratsim/mmu/entry_bits.hpp"
#include "ratsim/mmu/prefetcher.hpp"

// Hardware prefetchers, one at each station. docs/mechanisms.md has the exact rules.
namespace ratsim {

namespace detail {

inline void append_multiples(std::int64_t stride, std::uint32_t count, PageSteps& steps) {
  for (std::int64_t times = 1; times <= std::int64_t{count}; ++times) {
    steps.push_back(times * stride);
  }
}

[[nodiscard]] constexpr std::int64_t pages_between(PageNumber from, PageNumber to) {
  return static_cast<std::int64_t>((to - from).count());
}

}  // namespace detail

struct NoPrefetch {
  static constexpr std::string_view name = "none";
  explicit NoPrefetch(const PrefetchSpec& /*spec*/) {}
  static void on_first_touch(const FirstTouch& /*touch*/, PageSteps& /*steps*/) {}
};

class NextPage {
 public:
  static constexpr std::string_view name = "next_page";

  explicit NextPage(const PrefetchSpec& spec) : ahead_(spec.ahead) {}
  void on_first_touch(const FirstTouch& /*touch*/, PageSteps& steps) const {
    detail::append_multiples(1, ahead_, steps);
  }

 private:
  std::uint32_t ahead_;
};

/// Follows each source once it has made the same step twice.
class SourceStride {
 public:
  static constexpr std::string_view name = "stride";

  explicit SourceStride(const PrefetchSpec& spec) : ahead_(spec.ahead), row_count_(spec.rows) {}
  SourceStride(const PrefetchSpec& spec, Setup& setup) : SourceStride(spec) {
    // A row has its stream's last page and step.
    setup.add_storage({"stride_table", spec.rows, 1 + EntryBits::tenant + EntryBits::source,
                       2 * EntryBits(setup.config()).page + 1, 1});
  }

  void on_first_touch(const FirstTouch& touch, PageSteps& steps) {
    const auto [row, added] = rows_.try_emplace(touch.source % row_count_, Row{touch, 0});
    const FirstTouch& last = row->second.last;
    const bool same_stream = !added && last.source == touch.source && last.tenant == touch.tenant;
    const std::int64_t stride = same_stream ? detail::pages_between(last.page, touch.page) : 0;
    if (stride != 0 && stride == row->second.stride) {
      detail::append_multiples(stride, ahead_, steps);
    }
    row->second = {touch, stride};
  }

 private:
  struct Row {
    FirstTouch last;
    std::int64_t stride;
  };

  std::uint32_t ahead_;
  std::uint32_t row_count_;
  std::unordered_map<std::uint32_t, Row> rows_;
};

/// Distance prefetching (ISCA 2002): remembers which steps between misses have followed which.
class DistanceHistory {
 public:
  static constexpr std::string_view name = "distance";

  explicit DistanceHistory(const PrefetchSpec& spec) : row_count_(spec.rows) {}
  DistanceHistory(const PrefetchSpec& spec, Setup& setup) : DistanceHistory(spec) {
    const EntryBits bits(setup.config());
    const std::uint32_t step = bits.page + 1;
    setup.add_storage({"distance_table", spec.rows, step, 2 * step, 1, std::uint64_t{bits.miss} + step});
  }

  void on_first_touch(const FirstTouch& touch, PageSteps& steps) {
    const std::optional<FirstTouch> last = std::exchange(last_, touch);
    const std::int64_t distance =
        last && last->tenant == touch.tenant ? detail::pages_between(last->page, touch.page) : 0;
    const std::int64_t before = std::exchange(last_distance_, distance);
    if (distance == 0) {
      return;
    }
    if (const Row& row = row_of(distance); row.tag == distance) {
      std::ranges::copy_if(row.next, std::back_inserter(steps), [](std::int64_t next) { return next != 0; });
    }
    if (before != 0) {
      Row& row = row_of(before);
      if (row.tag != before) {
        row = {.tag = before};
      }
      if (row.next[0] != distance) {
        row.next = {distance, row.next[0]};
      }
    }
  }

 private:
  struct Row {
    std::int64_t tag = 0;
    std::array<std::int64_t, 2> next{};  // zero is none
  };

  Row& row_of(std::int64_t distance) { return rows_[(distance % row_count_ + row_count_) % row_count_]; }

  std::int64_t row_count_;
  std::optional<FirstTouch> last_;
  std::int64_t last_distance_ = 0;
  std::unordered_map<std::int64_t, Row> rows_;
};

}  // namespace ratsim
