#pragma once

#include <cstddef>

namespace ratsim {

/// How far a sweep or a study has come.
struct Progress {
  std::size_t done = 0;
  std::size_t total = 0;
  /// Of the work that this call has to do, weighted by each point's size.
  double fraction = 0;
};

}  // namespace ratsim
