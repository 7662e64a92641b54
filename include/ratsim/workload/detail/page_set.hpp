#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

namespace ratsim::detail {

/// Counts distinct pages from runs of them, without listing each page.
class PageSet {
 public:
  /// Pages `first` up to `end`. Those of different `space`s, such as tenants, are different pages.
  void add(std::uint64_t space, std::uint64_t first, std::uint64_t end) {
    if (!runs_.empty() && runs_.back().space == space && runs_.back().first <= first &&
        first <= runs_.back().end) {
      runs_.back().end = std::max(runs_.back().end, end);
    } else if (first < end) {
      runs_.push_back({space, first, end});
    }
  }

  [[nodiscard]] std::uint64_t count() {
    std::ranges::sort(runs_, {}, [](const Run& run) { return std::tuple(run.space, run.first); });
    std::uint64_t pages = 0;
    Run counted{};
    for (const Run& run : runs_) {
      const std::uint64_t from = run.space == counted.space ? std::max(run.first, counted.end) : run.first;
      counted = {run.space, 0, std::max(from, run.end)};
      pages += counted.end - from;
    }
    return pages;
  }

 private:
  struct Run {
    std::uint64_t space;
    std::uint64_t first;
    std::uint64_t end;
  };

  std::vector<Run> runs_;
};

}  // namespace ratsim::detail
