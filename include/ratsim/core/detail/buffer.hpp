#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "ratsim/core/detail/block.hpp"

namespace ratsim::detail {

enum class Loan : std::uint8_t { begins, ends };

/// A growing array for hot loops. `append` hands out the place itself, since `push_back` makes compilers
/// build the item on the stack and copy it, which stalls the processor.
template <Plain T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer& other) : size_(other.size_) { items_.reallocate(size_, other.items()); }
  Buffer(Buffer&& other) noexcept : items_(std::move(other.items_)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer other) noexcept {
    items_.swap(other.items_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Buffer() = default;

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return items_.capacity(); }
  [[nodiscard]] bool full() const { return size_ == items_.capacity(); }
  [[nodiscard]] T& operator[](std::size_t at) { return items_.data()[at]; }
  [[nodiscard]] const T& operator[](std::size_t at) const { return items_.data()[at]; }
  [[nodiscard]] std::span<T> items() { return {items_.data(), size_}; }
  [[nodiscard]] std::span<const T> items() const { return {items_.data(), size_}; }

  [[nodiscard, gnu::always_inline]] T& append() {
    if (full()) [[unlikely]] {
      grow();
    }
    return items_.data()[size_++];
  }

  /// New items are left for the caller to write.
  void resize(std::size_t size) {
    if (size > items_.capacity()) {
      reserve(std::max(size, 2 * size_));
    }
    size_ = size;
  }

  /// The place of the next item, with room for `count`. They count once `end_at` has been told where they
  /// end.
  [[nodiscard]] T* room_for(std::size_t count) {
    if (size_ + count > items_.capacity()) [[unlikely]] {
      reserve(std::max(size_ + count, 2 * items_.capacity()));
    }
    return items_.data() + size_;
  }

  void append(std::span<const T> items) {
    if (!items.empty()) {
      std::memcpy(room_for(items.size()), items.data(), items.size_bytes());
      size_ += items.size();
    }
  }

  void assign(std::span<const T> items) {
    size_ = 0;
    if (items.size() > capacity()) {
      reserve(std::max(items.size() + items.size() / 16, capacity() + capacity() / 4));
    }
    append(items);
  }

  /// Moves the items from `first` on into the memory of `lent`, which keeps ours meanwhile; or back again.
  void move_into(Buffer& lent, Loan loan, std::size_t first = 0) {
    // Otherwise the borrower would keep the memory of its longest backlog.
    if (loan == Loan::ends && lent.capacity() > 2 * (size_ - first)) {
      lent = {};
    }
    lent.assign(items().subspan(first));
    items_.swap(lent.items_);
    size_ = std::exchange(lent.size_, 0);
  }

  void end_at(const T* end) { size_ = static_cast<std::size_t>(end - items_.data()); }

  void drop_front(std::size_t count) {
    size_ -= count;
    if (size_ > 0) {
      std::memmove(items_.data(), items_.data() + count, size_ * sizeof(T));
    }
  }

  /// `capacity` is at least the size.
  void reserve(std::size_t capacity) { items_.reallocate(capacity, items()); }

 private:
  [[gnu::noinline]] void grow() { reserve(std::max<std::size_t>(8, 2 * size_)); }

  Block<T> items_;
  std::size_t size_ = 0;
};

}  // namespace ratsim::detail
