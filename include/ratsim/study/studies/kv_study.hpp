#pragma once

#include "ratsim/core/linkage.hpp"
#include "ratsim/study/studies/study.hpp"

namespace ratsim {

/// The live pages of KV-cache migration, and the L2 that they need, against the page size. `options.inputs`
/// are request traces.
[[nodiscard]] RATSIM_INLINE StudyResult kv_study(const StudyOptions& options = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/studies/kv_study-inl.hpp"
#endif
