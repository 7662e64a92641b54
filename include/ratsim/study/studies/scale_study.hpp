#pragma once

#include "ratsim/core/linkage.hpp"
#include "ratsim/study/studies/study.hpp"

namespace ratsim {

/// Which resource of the Link MMU limits first as the pod grows, up to `options.most_gpus`.
[[nodiscard]] RATSIM_INLINE StudyResult scale_study(const StudyOptions& options = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/studies/scale_study-inl.hpp"
#endif
