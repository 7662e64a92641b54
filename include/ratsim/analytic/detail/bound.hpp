#pragma once

#include <algorithm>
#include <chrono>
#include <initializer_list>

#include "ratsim/core/resource.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim::detail::analytic {

using Nanos = std::chrono::duration<double, std::nano>;

[[nodiscard]] inline Nanos nanos(Picoseconds time) { return Nanos(to_nanoseconds(time)); }
[[nodiscard]] inline double real(Bytes size) { return static_cast<double>(size.count()); }
[[nodiscard]] inline Nanos time_for(double bytes, BitsPerSecond rate) {
  return Nanos(8e9 * bytes / static_cast<double>(rate.count()));
}

/// No run is shorter than `time`, because of one resource.
struct Bound {
  Nanos time{};
  Resource bottleneck = Resource::none;
  /// Translation's largest part in it.
  Resource added_by = Resource::none;

  [[nodiscard]] Bound after(Nanos delay) const { return {time + delay, bottleneck, added_by}; }
};

/// The first of the longest.
[[nodiscard]] inline Bound longest(std::initializer_list<Bound> bounds) {
  return std::ranges::max(bounds, {}, [](const Bound& bound) { return bound.time.count(); });
}

}  // namespace ratsim::detail::analytic
