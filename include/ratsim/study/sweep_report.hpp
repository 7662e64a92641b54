#pragma once

#include "ratsim/core/linkage.hpp"
#include "ratsim/io/output_file.hpp"
#include "ratsim/report/report.hpp"
#include "ratsim/study/sweep_result.hpp"

namespace ratsim {

[[nodiscard]] RATSIM_INLINE Report report(const SweepResult& result);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/sweep_report-inl.hpp"
#endif
