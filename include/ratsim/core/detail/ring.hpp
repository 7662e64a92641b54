#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace ratsim::detail {

/// A growing first-in first-out queue in one block. Unlike std::deque, it allocates nothing while it is
/// empty or steady, which matters with several queues for each of 16,384 stations.
template <std::semiregular T>
class Ring {
 public:
  [[nodiscard]] bool empty() const { return head_ == tail_; }
  [[nodiscard]] std::size_t size() const { return tail_ - head_; }
  [[nodiscard]] T& operator[](std::size_t position) { return items_[(head_ + position) & mask_]; }
  [[nodiscard]] const T& operator[](std::size_t position) const { return items_[(head_ + position) & mask_]; }
  [[nodiscard]] T& front() { return (*this)[0]; }
  [[nodiscard]] const T& front() const { return (*this)[0]; }
  [[nodiscard]] const T& back() const { return (*this)[size() - 1]; }

  /// As many items from the front as lie side by side. The queue must not be empty.
  [[nodiscard]] std::span<const T> front_block() const {
    return {&front(), std::min(size(), mask_ + 1 - (head_ & mask_))};
  }

  void pop(std::size_t count = 1) { head_ += count; }

  void push(const T& item) {
    if (size() == mask_ + 1) [[unlikely]] {
      grow();
    }
    items_[tail_++ & mask_] = item;
  }

  /// Replaces the front item by one at the back.
  void rotate(const T& item) {
    ++head_;
    items_[tail_++ & mask_] = item;
  }

  /// Keeps a sorted queue sorted. The item goes behind its equals.
  template <std::strict_weak_order<const T&, const T&> Before>
  void insert_sorted(const T& item, Before before) {
    push(item);
    std::size_t at = size() - 1;
    if (at == 0 || !before(item, (*this)[at - 1])) {
      return;
    }
    for (; at > 0 && before(item, (*this)[at - 1]); --at) {
      (*this)[at] = (*this)[at - 1];
    }
    (*this)[at] = item;
  }

 private:
  [[gnu::noinline]] void grow() {
    std::vector<T> larger(std::max<std::size_t>(4, 2 * size()));
    for (std::size_t position = 0; position < size(); ++position) {
      larger[position] = (*this)[position];
    }
    tail_ = size();
    head_ = 0;
    mask_ = larger.size() - 1;
    items_ = std::move(larger);
  }

  std::vector<T> items_;
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  std::size_t mask_ = static_cast<std::size_t>(-1);  // capacity - 1
};

}  // namespace ratsim::detail
