#pragma once

#include <string>
#include <string_view>

#include "ratsim/core/linkage.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/report/activity.hpp"
#include "ratsim/report/report.hpp"
#include "ratsim/study/answer.hpp"

// An answer for scripts and for people. With one seed and no variations, each is that of the run.
namespace ratsim {

/// Every figure is a mean over the seeds.
[[nodiscard]] RATSIM_INLINE Json to_json(const Answer& result);

[[nodiscard]] RATSIM_INLINE std::string summary(const Answer& result);

/// `activity` observed the first seed's run.
[[nodiscard]] RATSIM_INLINE Report report(const Answer& result, const Activity& activity,
                                          std::string_view name);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/answer_report-inl.hpp"
#endif
