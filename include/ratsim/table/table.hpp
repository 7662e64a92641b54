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
        index_(geometry_),
        values_(spec.entries) {}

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
    const std::uint32_t at = find(key);
    return at == detail::no_slot ? nullptr : &values_[at];
  }

  /// An access: the policy hears of a hit. A miss changes nothing.
  [[gnu::always_inline]] const Value* lookup(PageKey key, const Access& access = {}) {
    const std::uint32_t at = find(key);
    if (at == detail::no_slot) {
      return nullptr;
    }
    tell_hit(slot_of(at, key), access);
    return &values_[at];
  }

  /// Returns the key that was evicted, if any. Filling a key that is present counts as a hit on it.
  std::optional<PageKey> fill(PageKey key, const Value& value = {}, const Access& access = {}) {
    std::optional<PageKey> evicted;
    fill(key, value, access, [&](PageKey old, const Value& /*value*/) { evicted = old; });
    return evicted;
  }

  /// The same, telling `on_evicted` the key and the value that go.
  template <std::invocable<PageKey, const Value&> OnEvicted>
  [[gnu::always_inline]] void fill(PageKey key, const Value& value, const Access& access,
                                   OnEvicted&& on_evicted) {
    const std::uint32_t set = set_of(key);
    if (const std::uint32_t at = index_.find(key, set); at != detail::no_slot) [[unlikely]] {
      values_[at] = value;
      tell_hit(slot_of(at, key), access);
    } else {
      insert(key, set, value, access, on_evicted);
    }
  }

  /// The same, returning the evicted value too.
  std::optional<std::pair<PageKey, Value>> replace(PageKey key, const Value& value,
                                                   const Access& access = {}) {
    std::optional<std::pair<PageKey, Value>> evicted;
    fill(key, value, access, [&](PageKey old, const Value& old_value) { evicted.emplace(old, old_value); });
    return evicted;
  }

  /// A lookup, and on a miss a fill. Returns whether it hit.
  bool access(PageKey key, const Value& value = {}) {
    if (lookup(key) != nullptr) {
      return true;
    }
    insert(key, set_of(key), value, {}, [](PageKey /*key*/, const Value& /*value*/) {});
    return false;
  }

  /// Returns whether the key was present.
  bool invalidate(PageKey key) {
    const std::uint32_t at = find(key);
    if (at == detail::no_slot) {
      return false;
    }
    index_.erase(at);
    replacement_.on_invalidate(slot_of(at, key));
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

  [[nodiscard]] std::uint32_t set_of(PageKey key) const {
    return geometry_.sets == 1 ? 0 : checked("set index", set_index_.set_of(key), geometry_.sets);
  }

  [[nodiscard, gnu::always_inline]] std::uint32_t find(PageKey key) const {
    return index_.find(key, geometry_.sets > 1 && index_.narrow() ? set_of(key) : 0);
  }

  /// The key must be absent.
  template <std::invocable<PageKey, const Value&> OnEvicted>
  [[gnu::always_inline]] void insert(PageKey key, std::uint32_t set, const Value& value, const Access& access,
                                     OnEvicted&& on_evicted) {
    const std::uint32_t empty = index_.empty_way(set);
    const bool full = empty == detail::no_slot;
    const std::uint32_t at = set * geometry_.ways +
                             (full ? checked("replacement", ask_victim(set, access), geometry_.ways) : empty);
    if (full) {
      on_evicted(index_.key_at(at), values_[at]);
    }
    values_[at] = value;
    index_.assign(key, set, at);
    tell_fill(slot_of(at, key), access);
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

  Geometry geometry_;
  Index set_index_;
  Replacement replacement_;
  detail::SlotIndex index_;
  std::vector<Value> values_;
};

}  // namespace ratsim
