#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ratsim/core/detail/pool.hpp"
#include "ratsim/table/detail/vectors.hpp"
#include "ratsim/table/geometry.hpp"
#include "ratsim/table/key.hpp"

namespace ratsim::detail {

/// The keys of a table's slots, and a way from key to slot. In a narrow set, a tag of every key is compared
/// at once. Wider ones share a hash, whose chains are nearly always one long, so that finding a key costs the
/// same at 64 ways and at 32,768.
class SlotIndex {
 public:
  explicit SlotIndex(Geometry geometry)
      : ways_(geometry.ways),
        row_mask_(narrow() ? UINT32_MAX >> (TagRow::extent - ways_) : 0),
        tags_(std::size_t{geometry.sets} * ways_ + TagRow::extent),
        keys_(std::size_t{geometry.sets} * ways_),
        next_(narrow() ? 0 : keys_.size()),
        heads_(narrow() ? 0 : 8, no_slot),
        sets_(narrow() ? 0 : geometry.sets) {}

  /// Whether `find` needs the set.
  [[nodiscard]] bool narrow() const { return ways_ <= TagRow::extent; }

  /// `no_slot` if the key is absent.
  [[nodiscard, gnu::always_inline]] std::uint32_t find(PageKey key, std::uint32_t set) const {
    if (narrow()) [[likely]] {
      for (std::uint32_t found = ways_with(tag_of(key), set); found != 0; found &= found - 1) {
        const std::uint32_t slot = set * ways_ + static_cast<std::uint32_t>(std::countr_zero(found));
        if (keys_[slot] == key) [[likely]] {
          return slot;
        }
      }
      return no_slot;
    }
    std::uint32_t slot = heads_[bucket_of(key)];
    while (slot != no_slot && keys_[slot] != key) [[unlikely]] {
      slot = next_[slot];
    }
    return slot;
  }

  [[nodiscard]] bool used(std::uint32_t slot) const { return tags_[slot] != 0; }
  [[nodiscard]] PageKey key_at(std::uint32_t slot) const { return keys_[slot]; }

  /// The lowest, or `no_slot` if the set is full.
  [[nodiscard]] std::uint32_t empty_way(std::uint32_t set) {
    if (narrow()) [[likely]] {
      const std::uint32_t empty = ways_with(0, set);
      return empty == 0 ? no_slot : static_cast<std::uint32_t>(std::countr_zero(empty));
    }
    WideSet& wide = sets_[set];
    for (; wide.used < ways_; ++wide.full_below) {
      if (!used(set * ways_ + wide.full_below)) {
        return wide.full_below;
      }
    }
    return no_slot;
  }

  /// The key must be absent. It takes the place of the slot's own, if that has one.
  void assign(PageKey key, std::uint32_t set, std::uint32_t slot) {
    if (!narrow()) [[unlikely]] {
      rehash(key, set, slot);
    }
    keys_[slot] = key;
    tags_[slot] = tag_of(key);
  }

  /// The slot must be in use.
  void erase(std::uint32_t slot) {
    if (!narrow()) {
      detach(slot);
      --size_;
      WideSet& wide = sets_[slot / ways_];
      wide = {wide.used - 1, std::min(wide.full_below, slot % ways_)};
    }
    tags_[slot] = 0;
  }

 private:
  struct WideSet {
    std::uint32_t used = 0;
    std::uint32_t full_below = 0;
  };

  [[nodiscard]] std::size_t bucket_of(PageKey key) const { return hash_of(key) >> shift_; }
  /// Never 0, which marks an empty slot.
  [[nodiscard]] static std::uint8_t tag_of(PageKey key) {
    return std::max<std::uint8_t>(1, static_cast<std::uint8_t>(hash_of(key) >> 56U));
  }

  [[nodiscard]] std::uint32_t ways_with(std::uint8_t tag, std::uint32_t set) const {
    return match(TagRow(&tags_[std::size_t{set} * ways_], TagRow::extent), tag) & row_mask_;
  }

  [[gnu::noinline]] void rehash(PageKey key, std::uint32_t set, std::uint32_t slot) {
    if (used(slot)) {
      detach(slot);
    } else {
      ++sets_[set].used;
      if (++size_ > grow_above_) {
        grow();
      }
    }
    attach(key, slot);
  }

  void attach(PageKey key, std::uint32_t slot) { next_[slot] = std::exchange(heads_[bucket_of(key)], slot); }

  void detach(std::uint32_t slot) {
    std::uint32_t* from = &heads_[bucket_of(keys_[slot])];
    while (*from != slot) [[unlikely]] {
      from = &next_[*from];
    }
    *from = next_[slot];
  }

  // A large table waits for memory anyway, so it is kept denser.
  [[gnu::noinline]] void grow() {
    constexpr std::size_t cached_buckets = 1U << 16U;
    heads_.assign(heads_.size() * 4, no_slot);
    shift_ -= 2;
    grow_above_ = heads_.size() / (heads_.size() < cached_buckets ? 16 : 2);
    for (std::uint32_t slot = 0; slot < keys_.size(); ++slot) {
      if (used(slot)) {
        attach(keys_[slot], slot);
      }
    }
  }

  std::uint32_t ways_;
  std::uint32_t row_mask_;
  std::vector<std::uint8_t> tags_;  // with room to read a whole row at the last set
  std::vector<PageKey> keys_;
  // The rest is for wide sets.
  std::vector<std::uint32_t> next_;
  std::vector<std::uint32_t> heads_;
  std::vector<WideSet> sets_;
  std::size_t shift_ = 61;
  std::size_t size_ = 0;
  std::size_t grow_above_ = 0;
};

}  // namespace ratsim::detail
