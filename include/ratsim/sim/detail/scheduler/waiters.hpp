#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/core/detail/pool.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::detail {

/// A step that waits for another, in one word whose top bit is clear.
class Waiter {
 public:
  Waiter(std::uint32_t slot, const Dependency& dependency)
      : bits_(4 * slot + (dependency.until == Milestone::complete ? 2U : 0U) +
              (dependency.immediate ? 1U : 0U)) {}
  explicit Waiter(std::uint32_t bits) : bits_(bits) {}

  [[nodiscard]] std::uint32_t bits() const { return bits_; }
  [[nodiscard]] std::uint32_t step() const { return bits_ / 4; }
  [[nodiscard]] Milestone until() const {
    return (bits_ & 2U) != 0 ? Milestone::complete : Milestone::delivered;
  }
  [[nodiscard]] bool immediate() const { return (bits_ & 1U) != 0; }

 private:
  static_assert(max_steps <= 1U << 29U);
  std::uint32_t bits_;
};

/// Who waits for each step. A list is one word: `no_slot`, its only waiter, or its newest chunk. So most
/// steps need no memory here, and a long list costs the host few cache misses.
class Waiters {
 public:
  void add(std::uint32_t& list, Waiter waiter) {
    if (list == no_slot) {
      list = waiter.bits();
      return;
    }
    if (!is_chunk(list) || chunk(list).count == Chunk::most) {
      const std::uint32_t older = std::exchange(list, chunks_.take() | chunk_bit);
      chunk(list).older = older;
      chunk(list).count = 0;
    }
    Chunk& newest = chunk(list);
    newest.waiters[newest.count++] = waiter.bits();
  }

  /// In the order in which they were added. They last until the next call.
  [[nodiscard]] std::span<const Waiter> read(std::uint32_t list, bool for_the_last_time) {
    read_.clear();
    for (; list != no_slot && is_chunk(list); list = chunk(list).older) {
      for (std::uint32_t at = chunk(list).count; at-- > 0;) {
        read_.emplace_back(chunk(list).waiters[at]);
      }
      if (for_the_last_time) {
        chunks_.remove(list ^ chunk_bit);
      }
    }
    if (list != no_slot) {
      read_.emplace_back(list);
    }
    std::ranges::reverse(read_);
    return read_;
  }

  void prefetch(std::uint32_t list) {
    if (list != no_slot && is_chunk(list)) {
      prefetch_after(chunk(list), 0);
    }
  }

  /// The slot of one of its steps, or `no_slot`.
  [[nodiscard]] std::uint32_t any_step(std::uint32_t list) {
    return list == no_slot ? no_slot : Waiter(is_chunk(list) ? chunk(list).waiters[0] : list).step();
  }

 private:
  static constexpr std::uint32_t chunk_bit = 1U << 31U;

  struct Chunk {
    static constexpr std::uint32_t most = 6;
    std::uint32_t older = no_slot;
    std::uint32_t count = 0;
    std::array<std::uint32_t, most> waiters{};
  };

  [[nodiscard]] static bool is_chunk(std::uint32_t list) { return list >= chunk_bit; }
  [[nodiscard]] Chunk& chunk(std::uint32_t list) { return chunks_[list ^ chunk_bit]; }

  Pool<Chunk> chunks_;
  std::vector<Waiter> read_;
};

}  // namespace ratsim::detail
