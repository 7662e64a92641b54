#pragma once

#include "ratsim/core/linkage.hpp"
#include "ratsim/study/studies/study.hpp"

namespace ratsim {

/// What a neighbour and permission checks cost a job.
[[nodiscard]] RATSIM_INLINE StudyResult tenants_study(const StudyOptions& options = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/studies/tenants_study-inl.hpp"
#endif
