#pragma once

#include <string>

#include "ratsim/core/linkage.hpp"
#include "ratsim/report/chart.hpp"

namespace ratsim {

[[nodiscard]] RATSIM_INLINE std::string to_svg(const LineChart& chart);

[[nodiscard]] RATSIM_INLINE std::string to_svg(const BarChart& chart);

[[nodiscard]] RATSIM_INLINE std::string to_svg(const HeatMap& chart);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/report/svg-inl.hpp"
#endif
