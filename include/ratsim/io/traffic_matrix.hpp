#pragma once

#include <istream>
#include <string>

#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/collective_shape.hpp"

namespace ratsim {

/// `name` stands for the stream in messages.
[[nodiscard]] RATSIM_INLINE TrafficMatrix read_traffic_matrix(std::istream& stream, const std::string& name);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/traffic_matrix-inl.hpp"
#endif
