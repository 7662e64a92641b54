#pragma once

#include <concepts>
#include <cstddef>
#include <vector>

namespace ratsim::detail {

template <class T>
concept Ranked = std::copyable<T> && requires(const T& item) {
  { item.before(item) } -> std::same_as<bool>;
};

/// A priority queue whose first item can be replaced in one pass, which std::priority_queue cannot do.
template <Ranked T>
class MinHeap {
 public:
  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  [[nodiscard]] const T& top() const { return items_.front(); }

  void push(T item) {
    std::size_t at = items_.size();
    items_.push_back(item);
    for (; at > 0 && item.before(items_[(at - 1) / 2]); at = (at - 1) / 2) {
      items_[at] = items_[(at - 1) / 2];
    }
    items_[at] = item;
  }

  void pop() {
    const T last = items_.back();
    items_.pop_back();
    if (!items_.empty()) {
      replace_top(last);
    }
  }

  void replace_top(T item) {
    const std::size_t count = items_.size();
    std::size_t at = 0;
    for (std::size_t child = 1; child < count; child = 2 * at + 1) {
      if (child + 1 < count && items_[child + 1].before(items_[child])) {
        ++child;
      }
      if (!items_[child].before(item)) {
        break;
      }
      items_[at] = items_[child];
      at = child;
    }
    items_[at] = item;
  }

 private:
  std::vector<T> items_;
};

}  // namespace ratsim::detail
