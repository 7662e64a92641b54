#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/mix.hpp"
#include "ratsim/table/detail/way_order.hpp"
#include "ratsim/table/replacement.hpp"

// docs/policies.md has each one's exact rule. `storage_bits` is the state that hardware would keep for it.
namespace ratsim {
namespace detail {

[[nodiscard]] constexpr std::uint64_t bits_for_way(Geometry geometry) {
  return static_cast<std::uint64_t>(32 - std::countl_zero(geometry.ways - 1));
}

}  // namespace detail

/// Evicts the entry whose last hit or fill is oldest.
class Lru {
 public:
  static constexpr std::string_view name = "lru";
  [[nodiscard]] static std::uint64_t storage_bits(Geometry geometry) {
    return geometry.entries() * detail::bits_for_way(geometry);
  }

  explicit Lru(Geometry geometry) : order_(geometry) {}
  void on_fill(const Slot& slot) { order_.make_newest(slot); }
  void on_hit(const Slot& slot) { order_.make_newest(slot); }
  void on_invalidate(const Slot& /*slot*/) {}
  [[nodiscard]] std::uint32_t victim(std::uint32_t set) const { return order_.oldest(set); }

 private:
  detail::WayOrder order_;
};

/// Evicts the entry that was filled first.
class Fifo {
 public:
  static constexpr std::string_view name = "fifo";
  [[nodiscard]] static std::uint64_t storage_bits(Geometry geometry) {
    return geometry.sets * detail::bits_for_way(geometry);
  }

  explicit Fifo(Geometry geometry) : order_(geometry) {}
  void on_fill(const Slot& slot) { order_.make_newest(slot); }
  void on_hit(const Slot& /*slot*/) {}
  void on_invalidate(const Slot& /*slot*/) {}
  [[nodiscard]] std::uint32_t victim(std::uint32_t set) const { return order_.oldest(set); }

 private:
  detail::WayOrder order_;
};

/// Clock: a hand spares each entry that was hit since it last came by.
class ClockHand {
 public:
  static constexpr std::string_view name = "clock";
  [[nodiscard]] static std::uint64_t storage_bits(Geometry geometry) {
    return geometry.entries() + geometry.sets * detail::bits_for_way(geometry);
  }

  explicit ClockHand(Geometry geometry)
      : ways_(geometry.ways), used_(geometry.entries()), hands_(geometry.sets) {}
  void on_fill(const Slot& slot) { used_[slot.index()] = 0; }
  void on_hit(const Slot& slot) { used_[slot.index()] = 1; }
  void on_invalidate(const Slot& /*slot*/) {}
  [[nodiscard]] std::uint32_t victim(std::uint32_t set) {
    std::uint32_t& hand = hands_[set];
    while (true) {
      const std::uint32_t way = std::exchange(hand, hand + 1 == ways_ ? 0 : hand + 1);
      if (std::exchange(used_[std::size_t{set} * ways_ + way], 0) == 0) {
        return way;
      }
    }
  }

 private:
  std::uint32_t ways_;
  std::vector<std::uint8_t> used_;
  std::vector<std::uint32_t> hands_;
};

/// Tree pseudo-LRU.
class TreePlru {
 public:
  static constexpr std::string_view name = "plru";
  [[nodiscard]] static std::uint64_t storage_bits(Geometry geometry) {
    return geometry.entries() - geometry.sets;
  }

  explicit TreePlru(Geometry geometry) : ways_(geometry.ways), upper_(geometry.entries()) {
    if (!std::has_single_bit(ways_)) {
      throw InputError(fmt::format("plru needs a power of two of ways, not {}", ways_));
    }
  }
  void on_fill(const Slot& slot) { turn(slot, 1); }
  void on_hit(const Slot& slot) { turn(slot, 1); }
  void on_invalidate(const Slot& slot) { turn(slot, 0); }
  [[nodiscard]] std::uint32_t victim(std::uint32_t set) const {
    std::uint32_t node = 1;
    while (node < ways_) {
      node = 2 * node + upper_[std::size_t{set} * ways_ + node];
    }
    return node - ways_;
  }

 private:
  void turn(const Slot& slot, std::uint32_t away) {
    const std::uint32_t way = slot.index() & (ways_ - 1);
    std::uint8_t* const tree = &upper_[slot.index() - way];
    for (std::uint32_t node = ways_ + way; node > 1; node /= 2) {
      tree[node / 2] = static_cast<std::uint8_t>((node & 1U) ^ away);
    }
  }

  std::uint32_t ways_;
  std::vector<std::uint8_t> upper_;  // each set's tree has its root at 1
};

/// Evicts any way, the same for the same seed.
class SeededRandom {
 public:
  static constexpr std::string_view name = "random";
  [[nodiscard]] static std::uint64_t storage_bits(Geometry /*geometry*/) { return 0; }

  explicit SeededRandom(Geometry geometry) : ways_(geometry.ways), state_(detail::mix(geometry.seed)) {}
  void on_fill(const Slot& /*slot*/) {}
  void on_hit(const Slot& /*slot*/) {}
  void on_invalidate(const Slot& /*slot*/) {}
  [[nodiscard]] std::uint32_t victim(std::uint32_t /*set*/) {
    return static_cast<std::uint32_t>(detail::mix(state_++) % ways_);
  }

 private:
  std::uint32_t ways_;
  std::uint64_t state_;
};

}  // namespace ratsim
