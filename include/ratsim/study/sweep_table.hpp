#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/report/text_table.hpp"
#include "ratsim/study/sweep_result.hpp"

// A sweep's results as tables.
namespace ratsim {
namespace detail {

using Cells = std::vector<std::pair<std::string, std::string>>;

/// What is asked at every point, besides the settings.
[[nodiscard]] RATSIM_INLINE Cells common_cells(const Sweep& sweep);

[[nodiscard]] RATSIM_INLINE bool any_hides_cost(const std::vector<PointResult>& points);

inline constexpr std::string_view nothing_random =
    "No seed changed a time. Set gpu.start_skew to draw the GPUs' start times.\n";

/// Lines that keep a table of these points from misleading.
[[nodiscard]] RATSIM_INLINE std::string cautions(const std::vector<PointResult>& points);

/// With the margin, if there is one.
[[nodiscard]] RATSIM_INLINE std::string as_slowdown(const Interval& slowdown);
[[nodiscard]] RATSIM_INLINE std::string as_time(const Interval& ns);

/// The varied values and the headline figures, for people.
[[nodiscard]] RATSIM_INLINE TextTable brief_table(const SweepResult& result);

}  // namespace detail

/// One row for each point: what was asked, every figure of its result, and every setting.
[[nodiscard]] RATSIM_INLINE TextTable to_table(const std::vector<PointResult>& points);

/// The same, with the preset if that is varied.
[[nodiscard]] RATSIM_INLINE TextTable to_table(const SweepResult& result);

/// The settings that no point can feel. In some points, a sweep may well turn off what a setting tunes.
[[nodiscard]] RATSIM_INLINE std::vector<std::string> notes_on_settings(const SweepResult& result);

[[nodiscard]] RATSIM_INLINE std::string to_csv(const SweepResult& result);

[[nodiscard]] RATSIM_INLINE std::string summary(const SweepResult& result);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/sweep_table-inl.hpp"
#endif
