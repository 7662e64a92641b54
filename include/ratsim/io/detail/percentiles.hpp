#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace ratsim::detail {

/// The percentiles that every report gives.
inline constexpr std::array<std::pair<std::string_view, double>, 5> reported_percentiles = {
    {{"p50", 50}, {"p90", 90}, {"p99", 99}, {"p99.9", 99.9}, {"max", 100}}};

}  // namespace ratsim::detail
