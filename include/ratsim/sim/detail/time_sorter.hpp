#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/core/units.hpp"

namespace ratsim::detail {

/// Moves the times before `end` to the front, and returns how many they are.
inline std::size_t gather_before(std::span<Picoseconds> times, Picoseconds end) {
  std::size_t count = 0;
  // Every time is swapped, as a branch here could not be predicted.
  for (Picoseconds& place : times) {
    const Picoseconds time = place;
    place = times[count];
    times[count] = time;
    count += time < end ? 1U : 0U;
  }
  return count;
}

/// Sorts times that are spread fairly evenly in linear time: by counting, and then by insertion.
class TimeSorter {
 public:
  void sort(std::span<Picoseconds> times) {
    if (times.size() > few && distribute(times)) {
      insert_each(times);
    } else {
      std::ranges::sort(times, std::less{});
    }
  }

 private:
  static constexpr std::size_t few = 8;
  static constexpr std::uint32_t crowded = 64;

  /// Orders the times by bucket. Returns false if a bucket is too full for insertion.
  bool distribute(std::span<Picoseconds> times) {
    Picoseconds least = times.front();
    Picoseconds most = least;
    for (const Picoseconds time : times) {
      least = earlier(least, time);
      most = later(most, time);
    }
    const std::uint64_t range = ticks(most - least);
    const auto shift = static_cast<unsigned>(64 - std::countl_zero(range / (2 * times.size())));
    const auto bucket_of = [&](Picoseconds time) { return ticks(time - least) >> shift; };
    copy_.assign(times.begin(), times.end());
    starts_.assign((range >> shift) + 1, 0);
    for (const Picoseconds time : copy_) {
      ++starts_[bucket_of(time)];
    }
    std::uint32_t total = 0;
    for (std::uint32_t& start : starts_) {
      if (start > crowded) {
        return false;
      }
      total += std::exchange(start, total);
    }
    for (const Picoseconds time : copy_) {
      times[starts_[bucket_of(time)]++] = time;
    }
    return true;
  }

  static void insert_each(std::span<Picoseconds> times) {
    for (std::size_t next = 1; next < times.size(); ++next) {
      const Picoseconds time = times[next];
      std::size_t at = next;
      for (; at > 0 && time < times[at - 1]; --at) {
        times[at] = times[at - 1];
      }
      times[at] = time;
    }
  }

  std::vector<Picoseconds> copy_;
  std::vector<std::uint32_t> starts_;
};

}  // namespace ratsim::detail
