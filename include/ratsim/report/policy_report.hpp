#pragma once

#include <string>
#include <string_view>

#include "ratsim/analytic/policy_comparison.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/report/report.hpp"

// A comparison of policies as JSON, as a table and as a page.
namespace ratsim {

[[nodiscard]] RATSIM_INLINE Json to_json(const PolicyComparison& comparison);

[[nodiscard]] RATSIM_INLINE std::string summary(const PolicyComparison& comparison);

/// `name` says whose accesses they were.
[[nodiscard]] RATSIM_INLINE Report report(const PolicyComparison& comparison, std::string_view name);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/report/policy_report-inl.hpp"
#endif
