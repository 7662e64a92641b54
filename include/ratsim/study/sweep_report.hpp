#pragma once

#include "ratsim/core/linkage.hpp"
#include "ratsim/io/output_file.hpp"
#include "ratsim/report/report.hpp"
#include "ratsim/study/chart_choice.hpp"
#include "ratsim/study/sweep_result.hpp"

namespace ratsim {

/// Refuses a key that is not varied. Only the results can show that a number is missing.
RATSIM_INLINE void check_choice(const ChartChoice& choice, const Sweep& sweep);

[[nodiscard]] RATSIM_INLINE Report report(const SweepResult& result, const ChartChoice& choice = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/sweep_report-inl.hpp"
#endif
