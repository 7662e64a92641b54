#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ratsim/core/units.hpp"

namespace ratsim::detail {

/// Sorts times that are spread fairly evenly in linear time: by counting, and then by insertion.
class TimeSorter {
 public:
  /// Moves the times before `end` to the front, in order, and returns how many they are.
  std::size_t sort_before(std::span<Picoseconds> times, Picoseconds end) {
    if (early_.size() < times.size()) {
      early_.resize(2 * times.size());
    }
    std::size_t count = 0;
    std::size_t late = times.size();
    Picoseconds least = end;
    // Both stores are made and one is kept, as a branch here could not be predicted.
    for (std::size_t at = times.size(); at-- > 0;) {
      const Picoseconds time = times[at];
      const bool early = time < end;
      early_[count] = time;
      times[late - 1] = time;
      count += early ? 1 : 0;
      late -= early ? 0 : 1;
      least = std::min(least, time);
    }
    sort_early(times.first(count), least, end);
    return count;
  }

 private:
  void sort_early(std::span<Picoseconds> sorted, Picoseconds least, Picoseconds end) {
    const std::span<const Picoseconds> early(early_.data(), sorted.size());
    const auto range = static_cast<std::uint64_t>((end - least).count());
    const auto shift = static_cast<unsigned>(64 - std::countl_zero(range / (2 * early.size() + 1)));
    const auto bucket_of = [&](Picoseconds time) {
      return static_cast<std::uint64_t>((time - least).count()) >> shift;
    };

    starts_.assign((range >> shift) + 1, 0);
    for (const Picoseconds time : early) {
      ++starts_[bucket_of(time)];
    }
    std::uint32_t total = 0;
    std::uint32_t fullest = 0;
    for (std::uint32_t& start : starts_) {
      fullest = std::max(fullest, start);
      total += start;
      start = total;
    }
    // `early` was filled backwards, and so is each bucket, which keeps runs that were in order.
    for (const Picoseconds time : early) {
      sorted[--starts_[bucket_of(time)]] = time;
    }
    if (fullest > crowded) {
      std::sort(sorted.begin(), sorted.end());
      return;
    }
    for (std::size_t next = 1; next < sorted.size(); ++next) {
      const Picoseconds time = sorted[next];
      std::size_t at = next;
      for (; at > 0 && time < sorted[at - 1]; --at) {
        sorted[at] = sorted[at - 1];
      }
      sorted[at] = time;
    }
  }

  static constexpr std::uint32_t crowded = 64;

  std::vector<Picoseconds> early_;
  std::vector<std::uint32_t> starts_;
};

}  // namespace ratsim::detail
