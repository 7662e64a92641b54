#pragma once

#include <concepts>
#include <cstdint>

#include "ratsim/core/access.hpp"
#include "ratsim/core/setup.hpp"
#include "ratsim/table/geometry.hpp"
#include "ratsim/table/key.hpp"

namespace ratsim {

/// The entry that a policy is told about.
class Slot {
 public:
  constexpr Slot(std::uint32_t index, std::uint32_t ways, PageKey key)
      : index_(index), ways_(ways), key_(key) {}

  /// `set()` * ways + `way()`: the quickest way to state that is kept in one array.
  [[nodiscard]] constexpr std::uint32_t index() const { return index_; }
  [[nodiscard]] constexpr std::uint32_t set() const { return index_ / ways_; }
  [[nodiscard]] constexpr std::uint32_t way() const { return index_ % ways_; }
  [[nodiscard]] constexpr PageKey key() const { return key_; }

 private:
  std::uint32_t index_;
  std::uint32_t ways_;
  PageKey key_;
};

namespace detail {

/// Each hook is a concept of its own, so that the compiler names the one that a type lacks.
template <class T>
concept IsBuiltFromGeometry = BuiltFrom<T, Geometry>;
template <class T, class... Seen>
concept OnFillSees = requires(T& policy, const Slot& slot, Seen... seen) { policy.on_fill(slot, seen...); };
template <class T, class... Seen>
concept OnHitSees = requires(T& policy, const Slot& slot, Seen... seen) { policy.on_hit(slot, seen...); };
template <class T, class... Seen>
concept VictimSees = requires(T& policy, std::uint32_t set, Seen... seen) {
  { policy.victim(set, seen...) } -> std::same_as<std::uint32_t>;
};
template <class T>
concept HasOnFillOfSlot = OnFillSees<T> || OnFillSees<T, const Access&>;
template <class T>
concept HasOnHitOfSlot = OnHitSees<T> || OnHitSees<T, const Access&>;
template <class T>
concept HasOnInvalidateOfSlot = requires(T& policy, const Slot& slot) { policy.on_invalidate(slot); };
template <class T>
concept HasVictimOfSetReturningUint32 = VictimSees<T> || VictimSees<T, const Access&>;

}  // namespace detail

/// Decides which entry of a full set goes. The table calls `victim` only when a set has no empty way,
/// and then `on_fill` for the way that it returned. Those two and `on_hit` may take a `const Access&` as
/// well. A `name` and a `storage_bits()` are optional.
template <class T>
concept ReplacementPolicy =
    std::copyable<T> && detail::IsBuiltFromGeometry<T> && detail::HasOnFillOfSlot<T> &&
    detail::HasOnHitOfSlot<T> && detail::HasOnInvalidateOfSlot<T> && detail::HasVictimOfSetReturningUint32<T>;

template <class T>
concept SeesAccesses = detail::OnFillSees<T, const Access&> || detail::OnHitSees<T, const Access&> ||
                       detail::VictimSees<T, const Access&>;

/// A policy's promise that a series of hits that is made again at once changes nothing.
template <class T>
concept IgnoresRepeats = T::repeats_change_nothing;

}  // namespace ratsim
