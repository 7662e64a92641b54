// A set-associative table: part of a TLB, a walk cache, the range TLB or the table of guesses.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "addresses.hpp"
#include "commands.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"
#include "replacement.hpp"

namespace reference {

struct Entry {
  Key key;
  Range range;
  Int ready = 0;  // in the range TLB, the first cycle in which it can be hit
};

struct Shape {
  Int entries = 0;
  Int ways = 0;  // 0 is fully associative
  std::string policy = "lru";
  std::string index = "modulo";
  Int seed = 0;
};

class Table {
 public:
  explicit Table(const Shape& shape)
      : ways_(ways_of(shape)),
        set_count_(shape.entries / ways_),
        hashed_(shape.index == "hashed"),
        replacement_(shape.policy, set_count_, ways_, shape.seed) {
    if (!hashed_ && shape.index != "modulo") {
      throw std::invalid_argument("unknown index: " + shape.index);
    }
  }

  // Changes nothing.
  [[nodiscard]] std::optional<Entry> peek(const Key& key) const {
    const std::optional<Int> way = way_of(key);
    return way ? at(sets_.at(set_of(key)), *way) : std::nullopt;
  }

  // Changes nothing. For a table whose keys do not follow from an address.
  [[nodiscard]] std::optional<Entry> search(const Key& page) const {
    for (const auto& [number, set] : sets_) {
      for (const std::optional<Entry>& entry : set) {
        if (entry && covers(entry->range, page)) {
          return entry;
        }
      }
    }
    return std::nullopt;
  }

  std::optional<Entry> look_up(const Key& key) {
    if (const std::optional<Int> way = way_of(key)) {
      replacement_.hit(set_of(key), *way);
    }
    return peek(key);
  }

  // Returns the entry that it evicts.
  std::optional<Entry> fill(const Entry& entry) {
    const Int number = set_of(entry.key);
    Set& set = sets_[number];
    set.resize(as_unsigned(ways_));
    if (const std::optional<Int> present = way_of(entry.key)) {
      at(set, *present) = entry;
      replacement_.hit(number, *present);
      return std::nullopt;
    }
    Int way = std::ranges::find(set, false, [](const auto& slot) { return slot.has_value(); }) - set.begin();
    if (way == ways_) {
      way = replacement_.victim(number);
    }
    const std::optional<Entry> evicted = at(set, way);
    at(set, way) = entry;
    replacement_.fill(number, way);
    return evicted;
  }

  // Returns the keys that go.
  std::vector<Key> shoot_down(const Scope& scope) {
    std::vector<Key> gone;
    for (auto& [number, set] : sets_) {
      for (Int way = 0; way < ways_; ++way) {
        std::optional<Entry>& entry = at(set, way);
        if (entry && overlaps(entry->range, scope)) {
          gone.push_back(entry->key);
          entry.reset();
          replacement_.invalidate(number, way);
        }
      }
    }
    return gone;
  }

 private:
  using Set = std::vector<std::optional<Entry>>;

  static Int ways_of(const Shape& shape) {
    const Int ways = shape.ways == 0 ? shape.entries : shape.ways;
    if (shape.entries < 1 || ways < 1 || shape.entries % ways != 0) {
      throw std::invalid_argument("a table's ways must divide its entries");
    }
    return ways;
  }

  [[nodiscard]] Int set_of(const Key& key) const {
    const std::uint64_t number = as_unsigned(key.number);
    return static_cast<Int>((hashed_ ? mix(number) : number) % as_unsigned(set_count_));
  }

  [[nodiscard]] std::optional<Int> way_of(const Key& key) const {
    const auto set = sets_.find(set_of(key));
    for (Int way = 0; set != sets_.end() && way < ways_; ++way) {
      const std::optional<Entry>& entry = at(set->second, way);
      if (entry && entry->key == key) {
        return way;
      }
    }
    return std::nullopt;
  }

  Int ways_;
  Int set_count_;
  bool hashed_;
  Replacement replacement_;
  std::map<Int, Set> sets_;
};

// A fully associative LRU table, or none for no entries.
inline std::optional<Table> optional_table(Int entries) {
  return entries == 0 ? std::nullopt : std::optional(Table({.entries = entries}));
}

}  // namespace reference
