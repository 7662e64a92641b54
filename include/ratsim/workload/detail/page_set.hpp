#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

namespace ratsim::detail {

/// Counts distinct pages from runs of them, without listing each page.
class PageSet {
 public:
  /// Pages `first` up to `end`. Those of different `space`s, such as tenants, are different pages.
  void add(std::uint64_t space, std::uint64_t first, std::uint64_t end) {
    if (first < end && (runs_.empty() || !runs_.back().take_in({space, first, end}))) {
      runs_.push_back({space, first, end});
      if (runs_.size() >= 2 * merged_ + 1024) {
        merge();
      }
    }
  }

  [[nodiscard]] std::uint64_t count() {
    merge();
    std::uint64_t pages = 0;
    for (const Run& run : runs_) {
      pages += run.end - run.first;
    }
    return pages;
  }

 private:
  struct Run {
    std::uint64_t space;
    std::uint64_t first;
    std::uint64_t end;

    /// Grows by a run that starts within it or right behind it, and returns whether that one did.
    bool take_in(const Run& other) {
      const bool touches = space == other.space && first <= other.first && other.first <= end;
      end = touches ? std::max(end, other.end) : end;
      return touches;
    }
  };

  /// Keeps memory to the pages, however many transfers touch them.
  void merge() {
    std::ranges::sort(runs_, {}, [](const Run& run) { return std::tuple(run.space, run.first); });
    merged_ = 0;
    for (const Run run : runs_) {
      if (merged_ == 0 || !runs_[merged_ - 1].take_in(run)) {
        runs_[merged_++] = run;
      }
    }
    runs_.resize(merged_);
  }

  std::vector<Run> runs_;
  std::size_t merged_ = 0;
};

}  // namespace ratsim::detail
