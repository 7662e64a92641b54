#pragma once

#include <string>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/io/output_file.hpp"
#include "ratsim/report/report.hpp"
#include "ratsim/study/sweep_result.hpp"

namespace ratsim {

/// What a sweep's charts show. What is left empty is chosen from the sweep.
struct ChartChoice {
  /// The varied keys that go along the bottom and that tell the lines apart.
  std::string x{};
  std::string series{};
  /// Numbers of the result, such as `tokens_per_second`.
  std::vector<std::string> y{};
};

/// Refuses a key that is not varied. Only the results can show that a number is missing.
RATSIM_INLINE void check_choice(const ChartChoice& choice, const Sweep& sweep);

[[nodiscard]] RATSIM_INLINE Report report(const SweepResult& result, const ChartChoice& choice = {});

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/sweep_report-inl.hpp"
#endif
