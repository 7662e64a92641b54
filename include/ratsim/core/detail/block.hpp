#pragma once

#include <boost/container/vector.hpp>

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

/// Room for plain values. Nothing is written there, not even their default member initialisers, so pages that
/// are never used are never faulted in.
template <Plain T>
class Block {
 public:
  Block() = default;
  explicit Block(std::size_t capacity) : slots_(capacity, boost::container::default_init) {}

  [[nodiscard]] std::size_t capacity() const { return slots_.size(); }
  [[nodiscard]] T* data() { return reinterpret_cast<T*>(slots_.data()); }
  [[nodiscard]] const T* data() const { return reinterpret_cast<const T*>(slots_.data()); }

  void copy_from(const Block& other, std::size_t from, std::size_t count, std::size_t to) {
    std::copy_n(other.slots_.data() + from, count, slots_.data() + to);
  }

 private:
  struct alignas(T) Slot {
    std::array<std::byte, sizeof(T)> bytes;
  };

  boost::container::vector<Slot> slots_;
};

}  // namespace ratsim::detail
