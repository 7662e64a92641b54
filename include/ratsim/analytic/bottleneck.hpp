#pragma once

#include "ratsim/core/linkage.hpp"
#include "ratsim/core/resource.hpp"
#include "ratsim/sim/results.hpp"

// What limited a run, from its own counts. docs/answers.md has the rules.
namespace ratsim {

/// What causes most of the time that translation adds.
[[nodiscard]] RATSIM_INLINE Resource added_by(const RunResult& result);

/// What decides the time of its communication.
[[nodiscard]] RATSIM_INLINE Resource bottleneck(const RunResult& result);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/analytic/bottleneck-inl.hpp"
#endif
