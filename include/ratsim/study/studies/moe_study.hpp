#pragma once

#include "ratsim/core/linkage.hpp"
#include "ratsim/study/studies/study.hpp"

namespace ratsim {

/// The live pages of MoE traffic, and the L2 that they need. `options.inputs` are files of recorded routing.
[[nodiscard]] RATSIM_INLINE StudyResult moe_study(const StudyOptions& options = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/studies/moe_study-inl.hpp"
#endif
