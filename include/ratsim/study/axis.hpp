#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/clock.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim {

inline constexpr std::size_t max_sweep_points = 100'000;

/// One dimension of a sweep: a setting, `preset`, `workload`, `gpus`, `size`, `iterations`, `warmup`,
/// `redraw`, `method`, an option of the workload or `JOB:KEY` of a file of jobs, and its values as text.
struct Axis {
  std::string key;
  std::vector<std::string> values;

  friend bool operator==(const Axis&, const Axis&) = default;
};

namespace detail {

/// The end or the step of a range, in its base unit.
struct RangeValue {
  std::uint64_t count;
  std::string (*print)(std::uint64_t);
};

template <class Kind>
  requires std::constructible_from<Kind, std::uint64_t>
[[nodiscard]] std::string print_as(std::uint64_t count) {
  // A sweep's folder stores these, so times are spelt as settings are.
  return to_string(std::conditional_t<std::same_as<Kind, Picoseconds>, Duration, Kind>(Kind(count)));
}

[[nodiscard]] RATSIM_INLINE RangeValue range_value(std::string_view key, std::string_view text);

/// A value may be a path, where `..` is a folder.
RATSIM_INLINE void append_values(std::string_view text, Axis& axis);

}  // namespace detail

/// Reads `l2.entries=16,32,512`, `size=1MiB..4GiB` (doubling), `gpus=8..512:x4` or
/// `l1.latency=10ns..50ns:+10ns`. Commas inside brackets belong to one value.
[[nodiscard]] RATSIM_INLINE Axis vary(std::string_view text);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/axis-inl.hpp"
#endif
