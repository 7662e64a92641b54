#pragma once

#include <string>

#include "ratsim/core/resource.hpp"
#include "ratsim/study/interval.hpp"

namespace ratsim {

/// The experiment again, on the same seeds, with one setting changed.
struct Variation {
  std::string key{};
  std::string value{};
  /// What the change makes ample, if that is its purpose.
  Resource resource = Resource::none;
  /// The changes of the time and of the time that translation adds, paired by seed.
  Interval time_change_ns{};
  Interval added_change_ns{};
  double slowdown = 1;
};

/// A change that could not be run.
struct RefusedVariation {
  std::string key{};
  std::string value{};
  std::string cause{};
};

}  // namespace ratsim
