#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "ratsim/table/replacement.hpp"

// Re-reference interval prediction (ISCA 2010). docs/policies.md has the exact rules.
namespace ratsim {
namespace detail {

/// All but the choice of a new entry's age.
class RripAges {
 public:
  explicit RripAges(Geometry geometry) : ways_(geometry.ways), ages_(geometry.entries()) {}

  void on_hit(const Slot& slot) { ages_[slot.index()] = 0; }
  void on_invalidate(const Slot& /*slot*/) {}
  [[nodiscard]] std::uint32_t victim(std::uint32_t set) {
    const std::span<std::uint8_t> ages(&ages_[std::size_t{set} * ways_], ways_);
    while (true) {
      if (const void* found = std::memchr(ages.data(), distant, ages.size())) {
        return static_cast<std::uint32_t>(static_cast<const std::uint8_t*>(found) - ages.data());
      }
      for (std::uint8_t& age : ages) {
        ++age;
      }
    }
  }

 protected:
  void fill_static(const Slot& slot) { ages_[slot.index()] = distant - 1; }
  void fill_bimodal(const Slot& slot) {
    ages_[slot.index()] = ++bimodal_fills_ % 32 == 0 ? distant - 1 : distant;
  }

 private:
  static constexpr std::uint8_t distant = 3;

  std::uint32_t ways_;
  std::uint32_t bimodal_fills_ = 0;
  std::vector<std::uint8_t> ages_;
};

}  // namespace detail

/// Resists scans.
class Srrip : public detail::RripAges {
 public:
  static constexpr std::string_view name = "srrip";
  [[nodiscard]] static std::uint64_t storage_bits(Geometry geometry) { return 2 * geometry.entries(); }

  using RripAges::RripAges;
  void on_fill(const Slot& slot) { fill_static(slot); }
};

/// Resists thrashing.
class Brrip : public detail::RripAges {
 public:
  static constexpr std::string_view name = "brrip";
  [[nodiscard]] static std::uint64_t storage_bits(Geometry geometry) {
    return Srrip::storage_bits(geometry) + 5;
  }

  using RripAges::RripAges;
  void on_fill(const Slot& slot) { fill_bimodal(slot); }
};

/// A few sets try each of the two, and the rest follow the one that misses less.
class Drrip : public detail::RripAges {
 public:
  static constexpr std::string_view name = "drrip";
  [[nodiscard]] static std::uint64_t storage_bits(Geometry geometry) {
    return Brrip::storage_bits(geometry) + 10;
  }

  explicit Drrip(Geometry geometry)
      : RripAges(geometry),
        leaders_(std::clamp(geometry.sets / 4, 1U, 32U)),
        spacing_(geometry.sets / leaders_) {
    if (geometry.sets < 2) {
      throw InputError("drrip needs two sets or more, to try both of its policies; give it fewer ways");
    }
  }

  void on_fill(const Slot& slot) {
    const std::uint32_t role = slot.set() / spacing_ < leaders_ ? slot.set() % spacing_ : follower;
    if (role == 0) {
      static_misses_ = std::min(static_misses_ + 1, 2 * middle + 1);
    } else if (role == 1) {
      static_misses_ = std::max(static_misses_ - 1, 0);
    }
    if (role == 1 || (role != 0 && static_misses_ > middle)) {
      fill_bimodal(slot);
    } else {
      fill_static(slot);
    }
  }

 private:
  static constexpr int middle = 511;
  static constexpr std::uint32_t follower = 2;

  std::uint32_t leaders_;
  std::uint32_t spacing_;
  int static_misses_ = middle;
};

}  // namespace ratsim
