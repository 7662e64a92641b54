#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ratsim/core/units.hpp"
#include "ratsim/sim/detail/time_sorter.hpp"

namespace ratsim::detail {

/// A station's tags, as the times at which they are free. Those times become known in any order, and are
/// sorted only once the tags that were never used have run out.
class TagPool {
 public:
  explicit TagPool(std::uint64_t tags) : unused_(tags) {}

  void give_back(Picoseconds time) { times_.push_back(time); }

  /// When the next tag is free, or `never` if that is not before `known`. Every tag that comes back before
  /// `known` must have been given back.
  [[nodiscard]] Picoseconds next_free(Picoseconds known, TimeSorter& sorter) {
    if (unused_ > 0) {
      return {};
    }
    if (next_ == sorted_ && !refill(known, sorter)) [[unlikely]] {
      return never<Picoseconds>;
    }
    return times_[next_];
  }

  /// Takes the tag that `next_free` found.
  void take() {
    if (unused_ > 0) {
      --unused_;
    } else {
      ++next_;
    }
  }

  /// The earliest time of any tag that has been given back so far.
  [[nodiscard]] Picoseconds earliest_known() const {
    if (unused_ > 0) {
      return {};
    }
    if (next_ < sorted_) {
      return times_[next_];
    }
    const auto first = times_.begin() + static_cast<std::ptrdiff_t>(sorted_);
    return first == times_.end() ? never<Picoseconds> : *std::min_element(first, times_.end());
  }

 private:
  [[gnu::noinline]] bool refill(Picoseconds known, TimeSorter& sorter) {
    if (known == sorted_until_) {
      return false;
    }
    times_.erase(times_.begin(), times_.begin() + static_cast<std::ptrdiff_t>(sorted_));
    next_ = 0;
    sorted_ = sorter.sort_before(times_, known);
    sorted_until_ = known;
    return sorted_ > 0;
  }

  std::uint64_t unused_;
  // Taken up to `next_`, in order up to `sorted_`, and in any order from there.
  std::vector<Picoseconds> times_;
  std::size_t next_ = 0;
  std::size_t sorted_ = 0;
  Picoseconds sorted_until_{};
};

}  // namespace ratsim::detail
