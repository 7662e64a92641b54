#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "ratsim/core/detail/buffer.hpp"

namespace ratsim::detail {

/// A first-in first-out queue whose items lie side by side, so that a batch of them is one span.
template <Plain T>
class SlidingQueue {
 public:
  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] std::size_t size() const { return items_.size() - first_; }
  [[nodiscard]] const T& front() const { return items_[first_]; }
  [[nodiscard]] std::span<T> items() { return items_.items().subspan(first_); }
  [[nodiscard]] std::span<const T> items() const { return items_.items().subspan(first_); }

  /// Append to this.
  [[nodiscard]] Buffer<T>& back() { return items_; }

  void move_into(Buffer<T>& lent, Loan loan) { items_.move_into(lent, loan, std::exchange(first_, 0)); }

  void pop(std::size_t count) {
    first_ += count;
    if (2 * first_ >= items_.size()) {
      items_.drop_front(std::exchange(first_, 0));
    }
  }

 private:
  Buffer<T> items_;
  std::size_t first_ = 0;
};

}  // namespace ratsim::detail
