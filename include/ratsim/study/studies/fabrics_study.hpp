#pragma once

#include "ratsim/core/linkage.hpp"
#include "ratsim/study/studies/study.hpp"

namespace ratsim {

/// The same work on each preset. What `options.config` changes of the defaults applies to all of them.
[[nodiscard]] RATSIM_INLINE StudyResult fabrics_study(const StudyOptions& options = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/studies/fabrics_study-inl.hpp"
#endif
