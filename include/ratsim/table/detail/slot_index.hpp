#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ratsim/core/detail/block.hpp"
#include "ratsim/core/detail/pool.hpp"
#include "ratsim/table/detail/vectors.hpp"
#include "ratsim/table/key.hpp"

namespace ratsim::detail {

/// The keys of a table's slots, and a way from key to slot. A small table compares a tag of every key at
/// once. A larger one has a hash, whose chains are nearly always one long, so that neither a search nor a
/// replacement takes a branch that is hard to predict.
class SlotIndex {
 public:
  explicit SlotIndex(std::uint32_t slots)
      : small_(slots <= tags_.size()), links_(std::size_t{slots} + 1), heads_(small_ ? 0 : 8) {}

  /// `no_slot` if the key is absent.
  [[nodiscard, gnu::always_inline]] std::uint32_t find(PageKey key) const {
    if (small_) {
      for (std::uint32_t found = match(tags_, tag_of(key)); found != 0; found &= found - 1) {
        const auto slot = static_cast<std::uint32_t>(std::countr_zero(found));
        if (links_[slot + 1].key == key) [[likely]] {
          return slot;
        }
      }
      return no_slot;
    }
    std::uint32_t link = heads_[bucket_of(key)];
    while (link != 0 && links_[link].key != key) [[unlikely]] {
      link = links_[link].next;
    }
    return link - 1;
  }

  void prefetch(PageKey key, std::uint32_t slot) const {
    prefetch_after(links_[slot + 1], 0);
    if (!small_) {
      prefetch_after(heads_[bucket_of(key)], 0);
    }
  }

  [[nodiscard]] bool used(std::uint32_t slot) const { return links_[slot + 1].used; }
  [[nodiscard]] PageKey key_at(std::uint32_t slot) const { return links_[slot + 1].key; }

  /// The key must be absent, and the slot free.
  void insert(PageKey key, std::uint32_t slot) {
    if (small_) {
      tags_[slot] = tag_of(key);
      links_[slot + 1] = {.key = key, .used = true};
      return;
    }
    if (++size_ > grow_above_) [[unlikely]] {
      grow();
    }
    attach(key, slot + 1);
  }

  /// The slot must be in use.
  void erase(std::uint32_t slot) {
    Link& link = links_[slot + 1];
    link.used = false;
    if (small_) {
      tags_[slot] = 0;
      return;
    }
    std::uint32_t* from = &heads_[bucket_of(link.key)];
    while (*from != slot + 1) [[unlikely]] {
      from = &links_[*from].next;
    }
    *from = link.next;
    --size_;
  }

 private:
  // Links are numbered from 1, and 0 ends a chain.
  struct Link {
    PageKey key{};
    std::uint32_t next = 0;
    bool used = false;
  };

  [[nodiscard]] std::size_t bucket_of(PageKey key) const { return hash_of(key) >> shift_; }
  /// Never 0, which marks an empty slot.
  [[nodiscard]] static std::uint8_t tag_of(PageKey key) {
    return std::max<std::uint8_t>(1, static_cast<std::uint8_t>(hash_of(key) >> 56U));
  }

  void attach(PageKey key, std::uint32_t link) {
    std::uint32_t& head = heads_[bucket_of(key)];
    links_[link] = {.key = key, .next = head, .used = true};
    head = link;
  }

  // A large table waits for memory anyway, so it is kept denser.
  [[gnu::noinline]] void grow() {
    constexpr std::size_t cached_buckets = 1U << 16U;
    heads_.assign(heads_.size() * 4, 0);
    shift_ -= 2;
    grow_above_ = heads_.size() / (heads_.size() < cached_buckets ? 16 : 2);
    for (std::uint32_t link = 1; link < links_.size(); ++link) {
      if (links_[link].used) {
        attach(links_[link].key, link);
      }
    }
  }

  TagRow tags_{};
  bool small_;
  std::vector<Link> links_;
  std::vector<std::uint32_t> heads_;
  std::size_t shift_ = 61;
  std::size_t size_ = 0;
  std::size_t grow_above_ = 0;
};

}  // namespace ratsim::detail
