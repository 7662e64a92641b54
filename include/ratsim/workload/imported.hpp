#pragma once

#include <string>
#include <vector>

#include "ratsim/workload/workload.hpp"

namespace ratsim {

/// A workload made from someone's file.
struct Imported {
  Workload workload;
  /// Things that were ignored or assumed, for the user to see.
  std::vector<std::string> notes{};
};

}  // namespace ratsim
