#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <utility>

#include "ratsim/core/detail/buffer.hpp"

namespace ratsim::detail {

/// For items in order of `time`: puts those of one time in order of `rank`.
template <Plain Item, std::invocable<const Item&> Time, std::invocable<const Item&> Rank>
void sort_ties(std::span<Item> items, Time time, Rank rank) {
  for (auto first = items.begin(), end = first; first != items.end(); first = end) {
    end = std::find_if(first + 1, items.end(), [&](const Item& item) {
      return std::invoke(time, item) != std::invoke(time, *first);
    });
    if (end - first > 1) {
      std::ranges::sort(first, end, {}, rank);
    }
  }
}

/// A stable sort that takes linear time if the times are spread fairly evenly: by counting, and then by
/// insertion.
template <Plain Item, std::uint64_t (*Tick)(const Item&)>
class TimeSorter {
 public:
  /// Where the items are to be put.
  [[nodiscard]] Buffer<Item>& input() { return input_; }

  /// Empties the input. The result lasts until that is used again.
  [[nodiscard]] std::span<Item> sorted() {
    const std::span<Item> items = input_.items();
    input_.resize(0);
    return items.size() <= 1 ? items : sort(items);
  }

 private:
  static constexpr std::size_t few = 12;
  static constexpr std::uint32_t crowded = 64;

  [[nodiscard, gnu::noinline]] std::span<Item> sort(std::span<Item> items) {
    if (items.size() <= few) {
      return insert_each(items);
    }
    output_.resize(items.size());
    sort_into(items, output_.items());
    return output_.items();
  }

  /// It may overwrite `items`.
  void sort_into(std::span<Item> items, std::span<Item> sorted) {
    std::uint64_t least = UINT64_MAX;
    std::uint64_t most = 0;
    for (const Item& item : items) {
      least = std::min(least, Tick(item));
      most = std::max(most, Tick(item));
    }
    const auto shift = static_cast<unsigned>(64 - std::countl_zero((most - least) / (4 * items.size())));
    const auto bucket_of = [least, shift](const Item& item) { return (Tick(item) - least) >> shift; };
    starts_.resize(((most - least) >> shift) + 1);
    const std::span<std::uint32_t> starts = starts_.items();
    std::memset(starts.data(), 0, starts.size_bytes());
    for (const Item& item : items) {
      ++starts[bucket_of(item)];
    }
    const bool any_crowded =
        shift > 0 && std::ranges::any_of(starts, [](std::uint32_t count) { return count >= crowded; });
    std::uint32_t total = 0;
#pragma GCC unroll 4
    for (std::uint32_t& start : starts) {
      total += std::exchange(start, total);
    }

    Item* const places = sorted.data();
    for (const Item& item : items) {
      places[starts[bucket_of(item)]++] = item;
    }
    if (any_crowded) {
      sort_crowded(sorted, items, bucket_of);
    }
    if (shift > 0) {
      insert_each(sorted);
    }
  }

  /// Insertion would be quadratic in a crowded bucket, so each is sorted like the whole.
  template <std::invocable<const Item&> BucketOf>
  void sort_crowded(std::span<Item> buckets, std::span<Item> scratch, BucketOf bucket_of) {
    for (auto first = buckets.begin(), end = first; first != buckets.end(); first = end) {
      end = std::find_if(first + 1, buckets.end(),
                         [&](const Item& item) { return bucket_of(item) != bucket_of(*first); });
      if (const std::span<Item> bucket(first, end); bucket.size() >= crowded) {
        std::ranges::copy(bucket, scratch.begin());
        sort_into(scratch.first(bucket.size()), bucket);
      }
    }
  }

  static std::span<Item> insert_each(std::span<Item> items) {
    for (std::size_t next = 1; next < items.size(); ++next) {
      if (Tick(items[next]) < Tick(items[next - 1])) {
        const Item item = items[next];
        std::size_t at = next;
        for (; at > 0 && Tick(item) < Tick(items[at - 1]); --at) {
          items[at] = items[at - 1];
        }
        items[at] = item;
      }
    }
    return items;
  }

  Buffer<Item> input_;
  Buffer<Item> output_;
  Buffer<std::uint32_t> starts_;
};

}  // namespace ratsim::detail
