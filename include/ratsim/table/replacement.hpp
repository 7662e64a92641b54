#pragma once

#include <concepts>
#include <cstdint>

#include "ratsim/table/geometry.hpp"
#include "ratsim/table/key.hpp"

namespace ratsim {

/// The entry that a policy is told about.
struct Slot {
  std::uint32_t set = 0;
  std::uint32_t way = 0;
  PageKey key{};
};

/// Decides which entry of a full set goes. The table calls `victim` only when a set has no empty way,
/// and then `on_fill` for the way that it returned.
template <class T>
concept ReplacementPolicy = std::copyable<T> && std::constructible_from<T, Geometry> &&
                            requires(T& policy, const Slot& slot, std::uint32_t set) {
                              policy.on_fill(slot);
                              policy.on_hit(slot);
                              policy.on_invalidate(slot);
                              { policy.victim(set) } -> std::same_as<std::uint32_t>;
                            };

}  // namespace ratsim
