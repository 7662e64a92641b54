#pragma once

#include "ratsim/study/detail/paper_variations.hpp"
#include "ratsim/study/study.hpp"

namespace ratsim {

/// Our counterpart to each result of arXiv 2604.02473, beside what the paper states.
template <MmuPolicy Policy = DefaultPolicy>
[[nodiscard]] StudyResult paper_study(const StudyOptions& options = {}) {
  return detail::Lab(options).conduct<Policy>([](detail::Lab& lab) {
    namespace paper = detail::paper;
    StudyResult study{.report = Report("Reverse address translation: ratsim beside arXiv 2604.02473"),
                      .findings = {.columns = {"Result", "The paper", "ratsim"}}};
    study.report.add_text(
        "All runs are cold All-to-Alls. We know the paper through a detailed digest and do not have its "
        "curves, so "
        "only the values that it states are shown. Four of our assumptions were chosen because they match "
        "its "
        "slowdowns: that agreement is a calibration, and not an independent check.");
    for (const auto section : {paper::slowdown, paper::latency, paper::outcomes, paper::over_time,
                               paper::l2_size, paper::l2_conditions, paper::assumptions}) {
      section(lab, study);
    }
    return study;
  });
}

}  // namespace ratsim
