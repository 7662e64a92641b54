#pragma once

#include <boost/container/vector.hpp>

#include <utility>
#include <cstring>
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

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

/// All blocks are made of these, so that the container is compiled once.
struct alignas(8) Word {
  std::array<std::byte, 8> bytes;
};

/// Room for plain values. Nothing is written there, not even their default member initialisers, so pages that
/// are never used are never faulted in.
template <Plain T>
class Block {
 public:
  Block() = default;
  explicit Block(std::size_t capacity)
      : words_((capacity * sizeof(T) + sizeof(Word) - 1) / sizeof(Word), boost::container::default_init),
        capacity_(capacity) {
    static_assert(alignof(T) <= alignof(Word));
  }
  Block(const Block&) = default;
  Block(Block&& other) noexcept : words_(std::move(other.words_)), capacity_(std::exchange(other.capacity_, 0)) {}
  Block& operator=(Block other) noexcept {
    words_.swap(other.words_);
    capacity_ = other.capacity_;
    return *this;
  }
  ~Block() = default;

  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] T* data() { return reinterpret_cast<T*>(words_.data()); }
  [[nodiscard]] const T* data() const { return reinterpret_cast<const T*>(words_.data()); }

  void copy_from(const Block& other, std::size_t from, std::size_t count, std::size_t to) {
    if (count > 0) {
      std::memcpy(static_cast<void*>(data() + to), other.data() + from, count * sizeof(T));
    }
  }

 private:
  boost::container::vector<Word> words_;
  std::size_t capacity_ = 0;
};

}  // namespace ratsim::detail
