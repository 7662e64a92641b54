#pragma once

#include "ratsim/core/linkage.hpp"
#include "ratsim/study/studies/study.hpp"

namespace ratsim {

/// What each remedy for cold misses saves, what it costs and where it fails.
[[nodiscard]] RATSIM_INLINE StudyResult remedies_study(const StudyOptions& options = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/studies/remedies_study-inl.hpp"
#endif
