#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "ratsim/core/detail/block.hpp"
#include "ratsim/core/detail/index_set.hpp"

namespace ratsim::detail {

inline constexpr std::uint32_t no_slot = std::numeric_limits<std::uint32_t>::max();

/// Objects named by a small index that is reused, so that memory follows what is alive.
template <std::copyable T>
class Pool {
 public:
  [[nodiscard]] std::uint32_t add(const T& item) {
    if (free_.empty()) {
      items_.push_back(item);
      return last_slot();
    }
    const std::uint32_t slot = reuse();
    items_[slot] = item;
    return slot;
  }

  /// A slot for the caller to write in place. It holds what was there last.
  [[nodiscard]] std::uint32_t take() {
    if (free_.empty()) [[unlikely]] {
      items_.emplace_back();
      return last_slot();
    }
    return reuse();
  }

  /// So that this many more can be added without moving the others.
  void make_room(std::size_t count) {
    if (const std::size_t needed = size() + count; needed > items_.capacity()) {
      items_.reserve(std::max(needed, 2 * items_.capacity()));
    }
  }

  /// Hands out the free slots lowest first from now on, if `count` additions are enough to pay for that.
  /// Items that are added together then lie together.
  void tidy_for(std::size_t count) {
    if (free_.size() < 64 || 16 * count < items_.size()) {
      return;
    }
    IndexSet slots(items_.size());
    for (const std::uint32_t slot : free_) {
      slots.insert(slot);
    }
    auto place = free_.rbegin();
    slots.for_each([&](std::uint32_t slot) { *place++ = slot; });
  }

  /// Fetches the slot that will be given after this many others.
  void prefetch_ahead(std::size_t others) const {
    if (free_.size() > others) {
      prefetch_after(items_[free_[free_.size() - 1 - others]], 0);
    } else if (!items_.empty()) {
      prefetch_after(items_.back(), (others + 1) * sizeof(T));
    }
  }

  void remove(std::uint32_t slot) { free_.push_back(slot); }

  [[nodiscard]] T& operator[](std::uint32_t slot) { return items_[slot]; }
  [[nodiscard]] const T& operator[](std::uint32_t slot) const { return items_[slot]; }
  /// Lasts until the next `add` or `take`.
  [[nodiscard]] T* data() { return items_.data(); }
  [[nodiscard]] const T* data() const { return items_.data(); }
  /// Free ones included.
  [[nodiscard]] std::span<const T> slots() const { return items_; }
  [[nodiscard]] std::size_t size() const { return items_.size() - free_.size(); }

 private:
  [[nodiscard]] std::uint32_t last_slot() const { return static_cast<std::uint32_t>(items_.size() - 1); }

  [[nodiscard]] std::uint32_t reuse() {
    const std::uint32_t slot = free_.back();
    free_.pop_back();
    return slot;
  }

  std::vector<T> items_;
  std::vector<std::uint32_t> free_;
};

}  // namespace ratsim::detail
