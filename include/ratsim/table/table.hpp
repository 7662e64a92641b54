#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/core/counters.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/table/detail/slot_index.hpp"
#include "ratsim/table/geometry.hpp"
#include "ratsim/table/key.hpp"
#include "ratsim/table/named_replacement.hpp"
#include "ratsim/table/replacement.hpp"
#include "ratsim/table/set_index.hpp"

namespace ratsim {

/// The set-associative table behind every TLB and walk cache. It has no notion of time.
/// A pointer to a value lasts until the next fill or invalidation.
template <std::semiregular Value, ReplacementPolicy Replacement = NamedReplacement,
          SetIndexPolicy Index = NamedIndex>
class Table {
 public:
  /// Its policies get the usual values of their own settings.
  explicit Table(const TableSpec& spec) : Table(spec, Setup(Config{})) {}
  Table(const TableSpec& spec, Setup& setup)
      : geometry_(geometry_of(spec)),
        set_index_(detail::make_index<Index>(spec, setup)),
        replacement_(detail::make_replacement<Replacement>(spec, setup)),
        index_(spec.entries),
        values_(spec.entries),
        sets_(geometry_.sets) {}

  [[nodiscard]] Geometry geometry() const { return geometry_; }

  /// What its policy stores, if that says so.
  [[nodiscard]] std::uint64_t policy_bits() const {
    if constexpr (requires { replacement_.storage_bits(geometry_); }) {
      return replacement_.storage_bits(geometry_);
    }
    return 0;
  }

  /// A look that changes nothing.
  [[nodiscard]] const Value* peek(PageKey key) const {
    const std::uint32_t at = index_.find(key);
    return at == detail::no_slot ? nullptr : &values_[at];
  }

  /// Only makes a later lookup or fill of this key quicker on the host. It takes the set to be the usual one.
  void prefetch(PageKey key) const {
    const auto set = static_cast<std::uint32_t>(key.page().count()) % geometry_.sets;
    index_.prefetch(key, set * geometry_.ways);
    detail::prefetch_after(sets_[set], 0);
    __builtin_prefetch(&values_[std::size_t{set} * geometry_.ways]);
    __builtin_prefetch(&values_[std::size_t{set + 1} * geometry_.ways - 1]);
  }

  /// An access: the policy hears of a hit. A miss changes nothing.
  [[gnu::always_inline]] const Value* lookup(PageKey key, const Access& access = {}) {
    const std::uint32_t at = index_.find(key);
    if (at == detail::no_slot) {
      return nullptr;
    }
    tell_hit(slot_of(at, key), access);
    return &values_[at];
  }

  /// Returns the key that was evicted, if any. Filling a key that is present counts as a hit on it.
  std::optional<PageKey> fill(PageKey key, const Value& value = {}, const Access& access = {}) {
    const auto evicted = replace(key, value, access);
    return evicted ? std::optional(evicted->first) : std::nullopt;
  }

  /// The same, returning the evicted value too.
  std::optional<std::pair<PageKey, Value>> replace(PageKey key, const Value& value,
                                                   const Access& access = {}) {
    if (const std::uint32_t at = index_.find(key); at != detail::no_slot) {
      values_[at] = value;
      tell_hit(slot_of(at, key), access);
      return std::nullopt;
    }
    return insert(key, value, access);
  }

  /// A lookup, and on a miss a fill. Returns whether it hit.
  bool access(PageKey key, const Value& value = {}) {
    if (lookup(key) != nullptr) {
      return true;
    }
    insert(key, value, {});
    return false;
  }

  /// Returns whether the key was present.
  bool invalidate(PageKey key) {
    const std::uint32_t at = index_.find(key);
    if (at == detail::no_slot) {
      return false;
    }
    const Slot slot = slot_of(at, key);
    Set& set = sets_[slot.set()];
    index_.erase(at);
    --set.used;
    set.full_below = std::min(set.full_below, slot.way());
    replacement_.on_invalidate(slot);
    return true;
  }

  /// Goes through the entries in order of set and way.
  template <std::predicate<PageKey, const Value&> Test>
  void invalidate_if(Test&& test) {
    for (std::uint32_t at = 0; at < values_.size(); ++at) {
      if (index_.used(at) && test(index_.key_at(at), values_[at])) {
        invalidate(index_.key_at(at));
      }
    }
  }

  void report(Counters& counters) const {
    report_counters(replacement_, counters);
    report_counters(set_index_, counters);
  }

 private:
  struct Set {
    std::uint32_t used = 0;
    std::uint32_t full_below = 0;
  };

  Table(const TableSpec& spec, Setup&& setup) : Table(spec, setup) {}

  void tell_hit(const Slot& slot, const Access& access) {
    if constexpr (detail::OnHitSees<Replacement, const Access&>) {
      replacement_.on_hit(slot, access);
    } else {
      replacement_.on_hit(slot);
    }
  }

  void tell_fill(const Slot& slot, const Access& access) {
    if constexpr (detail::OnFillSees<Replacement, const Access&>) {
      replacement_.on_fill(slot, access);
    } else {
      replacement_.on_fill(slot);
    }
  }

  [[nodiscard]] std::uint32_t ask_victim(std::uint32_t set, const Access& access) {
    if constexpr (detail::VictimSees<Replacement, const Access&>) {
      return replacement_.victim(set, access);
    } else {
      return replacement_.victim(set);
    }
  }

  [[nodiscard]] Slot slot_of(std::uint32_t at, PageKey key) const { return {at, geometry_.ways, key}; }

  /// The key must be absent.
  [[gnu::always_inline]] std::optional<std::pair<PageKey, Value>> insert(PageKey key, const Value& value,
                                                                         const Access& access) {
    const std::uint32_t set =
        geometry_.sets == 1 ? 0 : checked("set index", set_index_.set_of(key), geometry_.sets);
    const bool full = sets_[set].used == geometry_.ways;
    const std::uint32_t way =
        full ? checked("replacement", ask_victim(set, access), geometry_.ways) : take_empty_way(set);
    const std::uint32_t at = set * geometry_.ways + way;
    std::optional<std::pair<PageKey, Value>> evicted;
    if (full) {
      evicted.emplace(index_.key_at(at), values_[at]);
      index_.erase(at);
    }
    values_[at] = value;
    index_.insert(key, at);
    tell_fill(slot_of(at, key), access);
    return evicted;
  }

  static std::uint32_t checked(const char* policy, std::uint32_t choice, std::uint32_t choices) {
    if (choice >= choices) [[unlikely]] {
      refuse(policy, choice, choices);
    }
    return choice;
  }

  [[noreturn, gnu::noinline]] static void refuse(const char* policy, std::uint32_t choice,
                                                 std::uint32_t choices) {
    throw InputError(
        fmt::format("the {} policy chose {}, but may choose only from 0 to {}", policy, choice, choices - 1));
  }

  std::uint32_t take_empty_way(std::uint32_t set_number) {
    Set& set = sets_[set_number];
    while (index_.used(set_number * geometry_.ways + set.full_below)) {
      ++set.full_below;
    }
    ++set.used;
    return set.full_below++;
  }

  Geometry geometry_;
  Index set_index_;
  Replacement replacement_;
  // Finding a key through a hash costs the same at 2 ways and at 32,768.
  detail::SlotIndex index_;
  std::vector<Value> values_;
  std::vector<Set> sets_;
};

}  // namespace ratsim
