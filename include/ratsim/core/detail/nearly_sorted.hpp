#pragma once

#include <concepts>
#include <cstddef>
#include <new>
#include <span>

#include "ratsim/core/detail/min_heap.hpp"
#include "ratsim/core/detail/ring.hpp"

namespace ratsim::detail {

/// A priority queue that costs next to nothing for items that come in order.
template <Ranked T>
class NearlySorted {
 public:
  [[nodiscard]] bool empty() const { return in_order_.empty() && stragglers_.empty(); }
  [[nodiscard]] std::size_t size() const { return in_order_.size() + stragglers_.size(); }
  [[nodiscard]] std::size_t capacity() const { return in_order_.capacity(); }
  [[nodiscard]] const T& top() const { return straggler_first() ? stragglers_.top() : in_order_.front(); }

  /// One that comes soon, for prefetching; or null.
  [[nodiscard]] const T* upcoming(std::size_t place) const {
    return in_order_.size() > place ? &in_order_[place] : nullptr;
  }

  /// It is built in place, as a copy of what has just been written field by field stalls the processor.
  template <std::invocable Make>
  void emplace(Make&& make) {
    const T& item = *new (&in_order_.next_place()) T(make());
    if (in_order_.empty() || !item.before(in_order_[in_order_.size() - 1])) {
      static_cast<void>(in_order_.append());
    } else {
      stragglers_.push(item);
    }
  }

  /// For a batch in order, which may reach far back among those that are here.
  void merge(std::span<const T> sorted) {
    std::size_t own = in_order_.size();
    in_order_.push(sorted);
    for (std::size_t added = sorted.size(); added > 0;) {
      const std::size_t place = own + added - 1;
      in_order_[place] =
          own > 0 && sorted[added - 1].before(in_order_[own - 1]) ? in_order_[--own] : sorted[--added];
    }
  }

  void pop() { straggler_first() ? stragglers_.pop() : in_order_.pop(); }

 private:
  [[nodiscard]] bool straggler_first() const {
    return !stragglers_.empty() && (in_order_.empty() || stragglers_.top().before(in_order_.front()));
  }

  Ring<T> in_order_;
  MinHeap<T> stragglers_;
};

}  // namespace ratsim::detail
