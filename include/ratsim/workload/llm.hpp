#pragma once

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/llm_shape.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {

/// Compute, collectives, expert calls and KV migration as one graph that counts its tokens. Each layer is a
/// section.
[[nodiscard]] RATSIM_INLINE Workload llm(const Llm& shape, const Config& config = {});

[[nodiscard]] RATSIM_INLINE Generator llm_generator();

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/llm-inl.hpp"
#endif
