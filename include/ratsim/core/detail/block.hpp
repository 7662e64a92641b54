#pragma once

#include <boost/container/vector.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

namespace ratsim::detail {

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

/// For many streams side by side, which the processor cannot follow by itself. The address need not be valid.
template <Plain T>
[[gnu::always_inline]] inline void prefetch_after(const T& item, std::uintptr_t bytes) {
  __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(&item) + bytes));
  // GCC would otherwise take a function that only prefetches to have no effect, and drop its calls.
  asm volatile("");
}

/// For a table that is about to be read at random, and has not been for long.
template <Plain T>
void prefetch_all(std::span<const T> items) {
  constexpr std::size_t most = 131072;
  for (std::size_t offset = 0; offset < std::min(items.size_bytes(), most); offset += 64) {
    prefetch_after(items.front(), offset);
  }
}

/// Memory in which nothing is written at first, so pages that are never used are never faulted in. It has no
/// type, so that it is compiled once for the many kinds of queue.
class RawBlock {
 public:
  static constexpr std::size_t alignment = 8;

  RawBlock() = default;
  [[gnu::noinline]] RawBlock(const RawBlock& other) = default;
  RawBlock(RawBlock&& other) noexcept { swap(other); }
  RawBlock& operator=(RawBlock other) noexcept {
    swap(other);
    return *this;
  }
  [[gnu::noinline]] ~RawBlock() = default;

  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  void swap(RawBlock& other) noexcept {
    words_.swap(other.words_);
    std::swap(capacity_, other.capacity_);
  }

 protected:
  [[nodiscard]] void* memory() { return words_.data(); }
  [[nodiscard]] const void* memory() const { return words_.data(); }

  [[gnu::noinline]] void replace(std::size_t capacity, std::size_t item_size,
                                 std::span<const std::byte> first, std::span<const std::byte> second) {
    Words larger((capacity * item_size + alignment - 1) / alignment, boost::container::default_init);
    std::ranges::copy(second, std::ranges::copy(first, reinterpret_cast<std::byte*>(larger.data())).out);
    words_.swap(larger);
    capacity_ = capacity;
  }

 private:
  struct alignas(alignment) Word {
    std::array<std::byte, alignment> bytes;
  };
  using Words = boost::container::vector<Word>;

  Words words_;
  std::size_t capacity_ = 0;
};

/// Room for plain values, without even their default member initialisers.
template <Plain T>
class Block : public RawBlock {
 public:
  [[nodiscard]] T* data() { return static_cast<T*>(memory()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory()); }

  /// Takes new memory, which starts with these items. They may lie in the old.
  void reallocate(std::size_t capacity, std::span<const T> first, std::span<const T> second = {}) {
    static_assert(alignof(T) <= alignment);
    replace(capacity, sizeof(T), std::as_bytes(first), std::as_bytes(second));
  }
};

}  // namespace ratsim::detail
