#pragma once

#include <algorithm>
#include <cmath>

#include "ratsim/analytic/detail/bound.hpp"

namespace ratsim::detail::analytic {

/// Rounds down a count that may be short of a whole number by a rounding error.
[[nodiscard]] inline double floor_of(double count) { return std::floor(count + 1e-9); }

/// Tags, credits or an MSHR's targets: `size` requests at a time, each holding its place for `loop`.
struct Window {
  double size = 1;
  Nanos loop{};
  /// Between requests that have a place.
  Nanos gap{};

  [[nodiscard]] Window slower_by(Nanos delay) const { return {size, loop + delay, gap}; }

  /// Between requests, in the long run.
  [[nodiscard]] Nanos pace() const { return std::max(gap, loop / size); }

  /// The least time from one request giving up its place until the one `ahead` of it is as far. Zero if that
  /// one may have had a place already.
  [[nodiscard]] Nanos across(double ahead) const {
    const double rounds = floor_of(ahead / size);
    if (rounds < 1) {
      return {};
    }
    return std::max(rounds * loop + (ahead - rounds * size) * gap, loop + (ahead - size) * gap);
  }
};

}  // namespace ratsim::detail::analytic
