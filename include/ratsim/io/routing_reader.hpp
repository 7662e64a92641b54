#pragma once

#include <istream>
#include <string>

#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/expert_routing.hpp"

namespace ratsim {

/// Reads recorded routing in any form of docs/formats.md. For lists of choices, `top_k` is the largest number
/// that divides every line's length, and `experts` ends at the highest that is named.
[[nodiscard]] RATSIM_INLINE ExpertRouting read_expert_routing(std::istream& stream, const std::string& name);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/routing_reader-inl.hpp"
#endif
