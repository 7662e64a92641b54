#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <vector>

#include "ratsim/workload/detail/rounds.hpp"

namespace ratsim::detail {

/// Each receiver's buffer holds what it gets with no gaps, in order of source.
inline void send_packed(Rounds& rounds, const TrafficMatrix& matrix, const Group& group, Npa buffer) {
  std::vector<Npa> ends(group.size(), buffer);
  for (std::size_t from = 0; from < group.size(); ++from) {
    if (matrix.size() != group.size() || matrix[from].size() != group.size()) {
      throw InputError(
          fmt::format("a group of {0} GPUs needs a matrix of {0} rows and {0} columns", group.size()));
    }
    for (std::size_t to = 0; to < group.size(); ++to) {
      rounds.send(
          {.source = group[from], .destination = group[to], .npa = ends[to], .bytes = matrix[from][to]});
      ends[to] = ends[to] + matrix[from][to];
    }
  }
}

}  // namespace ratsim::detail
