#pragma once

#include "ratsim/core/linkage.hpp"
#include "ratsim/study/studies/study.hpp"

namespace ratsim {

/// Simulated times beside measured ones. `options.inputs` is the folder that docs/measurements.md describes.
[[nodiscard]] RATSIM_INLINE StudyResult hardware_study(const StudyOptions& options);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/studies/hardware_study-inl.hpp"
#endif
