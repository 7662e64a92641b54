#pragma once

#include "ratsim/core/linkage.hpp"
#include "ratsim/study/studies/study.hpp"

namespace ratsim {

/// Our counterpart to each result of arXiv 2604.02473, beside what the paper states.
[[nodiscard]] RATSIM_INLINE StudyResult paper_study(const StudyOptions& options = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/studies/paper_study-inl.hpp"
#endif
