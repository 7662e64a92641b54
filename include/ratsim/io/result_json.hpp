#pragma once

#include "ratsim/analytic/cost.hpp"
#include "ratsim/analytic/estimate_result.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/sim/results.hpp"

namespace ratsim {

inline constexpr int result_schema_version = 1;

[[nodiscard]] RATSIM_INLINE Json to_json(const RunResult& result);

[[nodiscard]] RATSIM_INLINE Json to_json(const Estimate& result);

[[nodiscard]] RATSIM_INLINE Json to_json(const Cost& cost);

[[nodiscard]] RATSIM_INLINE Json to_json(const ReplayResult& result);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/result_json-inl.hpp"
#endif
