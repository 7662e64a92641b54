#pragma once

#include "ratsim/study/studies/detail/paper_variations.hpp"
#include "ratsim/study/studies/paper_study.hpp"
#include "ratsim/study/studies/study.hpp"

namespace ratsim {

RATSIM_INLINE StudyResult paper_study(const StudyOptions& options) {
  return detail::StudyRunner(options).conduct([](detail::StudyRunner& runner) {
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
      section(runner, study);
    }
    return study;
  });
}

}  // namespace ratsim
