// Queues that stop allocating once they have reached their working size.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <queue>
#include <vector>

namespace peer {

// A ring, because std::deque allocates a block every few items.
template <std::semiregular Item>
class Fifo {
 public:
  [[nodiscard]] bool empty() const { return head_ == tail_; }
  [[nodiscard]] const Item& front() const { return slots_[head_ & (capacity_ - 1)]; }
  void pop() { ++head_; }

  void push(const Item& item) {
    if (tail_ - head_ == capacity_) {
      grow();
    }
    slots_[tail_++ & (capacity_ - 1)] = item;
  }

 private:
  void grow() {
    std::ranges::rotate(slots_, slots_.begin() + static_cast<std::ptrdiff_t>(head_ & (capacity_ - 1)));
    head_ = 0;
    tail_ = capacity_;
    capacity_ *= 2;
    slots_.resize(capacity_);
  }

  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  std::size_t capacity_ = 4;
  std::vector<Item> slots_ = std::vector<Item>(capacity_);
};

template <typename Item>
concept Ordered = requires(const Item item) {
  { item.order() } -> std::totally_ordered;
};

struct ComesLater {
  template <Ordered Item>
  bool operator()(const Item& a, const Item& b) const {
    return b.order() < a.order();
  }
};

template <Ordered Item>
using EarliestFirst = std::priority_queue<Item, std::vector<Item>, ComesLater>;

}  // namespace peer
