#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <span>
#include <utility>

#include "ratsim/core/detail/block.hpp"

namespace ratsim::detail {

/// A growing first-in first-out queue in one block. Unlike std::deque, it allocates nothing while it is
/// empty or steady, which matters with several queues for each of 16,384 stations.
template <Plain T>
class Ring {
 public:
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return items_.capacity(); }
  [[nodiscard]] T& operator[](std::size_t position) { return items_.data()[wrap(head_ + position)]; }
  [[nodiscard]] const T& operator[](std::size_t position) const {
    return items_.data()[wrap(head_ + position)];
  }
  [[nodiscard]] const T& front() const { return items_.data()[head_]; }

  /// As many items from the front as lie side by side.
  [[nodiscard]] std::span<const T> front_block() const {
    return {items_.data() + head_, std::min(size_, items_.capacity() - head_)};
  }

  void prefetch() const {
    prefetch_all(front_block());
    prefetch_all(back_block());
  }

  void pop(std::size_t count = 1) {
    size_ -= count;
    head_ = wrap(head_ + count);
  }

  void drop_back(std::size_t count) { size_ -= count; }

  /// The place that `append` will give.
  [[nodiscard]] T& next_place() {
    if (size_ == items_.capacity()) [[unlikely]] {
      reserve(size_ + 1);
    }
    return (*this)[size_];
  }

  /// A new place at the back, for the caller to write.
  [[nodiscard]] T& append() {
    T& place = next_place();
    ++size_;
    return place;
  }

  void push(const T& item) { append() = item; }

  void push(std::span<const T> items) {
    if (size_ + items.size() > items_.capacity()) {
      reserve(size_ + items.size());
    }
    head_ = empty() ? 0 : head_;
    const std::size_t tail = wrap(head_ + size_);
    const std::size_t before_wrap = std::min(items.size(), items_.capacity() - tail);
    std::ranges::copy(items.first(before_wrap), items_.data() + tail);
    std::ranges::copy(items.subspan(before_wrap), items_.data());
    size_ += items.size();
  }

  template <std::invocable<std::size_t> Make>
  void push_each(std::size_t count, Make make) {
    if (size_ + count > items_.capacity()) {
      reserve(size_ + count);
    }
    T* const items = items_.data();
    const std::size_t tail = head_ + size_;
    const std::size_t mask = items_.capacity() - 1;
    for (std::size_t at = 0; at < count; ++at) {
      items[(tail + at) & mask] = make(at);
    }
    size_ += count;
  }

  /// Drops the front item and gives a new place at the back.
  [[nodiscard]] T& rotate() {
    T& back = (*this)[size_];
    head_ = wrap(head_ + 1);
    return back;
  }

  /// Keeps a sorted queue sorted. The item goes behind its equals.
  template <std::strict_weak_order<const T&, const T&> Before>
  void insert_sorted(const T& item, Before before) {
    place_before([&](const T& other) { return before(item, other); }) = item;
  }

  /// A new place, for the caller to write, in front of those at the back that are `later`.
  template <std::predicate<const T&> Later>
  [[nodiscard]] T& place_before(Later later) {
    std::size_t at = size_;
    static_cast<void>(append());
    for (; at > 0 && later((*this)[at - 1]); --at) {
      (*this)[at] = (*this)[at - 1];
    }
    return (*this)[at];
  }

 private:
  [[nodiscard]] std::span<const T> back_block() const {
    return {items_.data(), size_ - front_block().size()};
  }
  [[nodiscard]] std::size_t wrap(std::size_t at) const { return at & (items_.capacity() - 1); }

  [[gnu::noinline]] void reserve(std::size_t needed) {
    items_.reallocate(std::max<std::size_t>(4, std::bit_ceil(needed)), front_block(), back_block());
    head_ = 0;
  }

  Block<T> items_;  // its capacity is a power of two
  std::size_t head_ = 0;
  std::size_t size_ = 0;
};

}  // namespace ratsim::detail
