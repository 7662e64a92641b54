#pragma once

#include <string>
#include <vector>

#include "ratsim/study/studies/detail/capacity.hpp"
#include "ratsim/study/studies/moe_study.hpp"

namespace ratsim {

RATSIM_INLINE StudyResult moe_study(const StudyOptions& options) {
  std::vector<std::string> routings = {"uniform", "skewed"};
  routings.insert(routings.end(), options.inputs.begin(), options.inputs.end());
  std::vector<detail::capacity::Case> cases;
  for (const std::string& routing : routings) {
    for (const char* layout : {"packed", "tutel", "deepep", "deepep_v2"}) {
      WorkloadSpec spec{.name = "moe", .gpus = 8};
      spec.options = {{"routing", routing}, {"layout", layout}, {"layers", "1"}, {"tflops", "1000000"}};
      cases.push_back({detail::capacity::label_of(routing), layout, spec, {"pod.gpus_per_node=1"}});
    }
  }
  return detail::StudyRunner(options).conduct([&](detail::StudyRunner& runner) {
    StudyResult study{.report = Report("The pages of MoE traffic, and the L2 that they need"),
                      .findings = {.columns = {"Routing", "Layout"}}};
    study.report.add_text(
        "One layer's dispatch and combine on 8 GPUs, all translated, with 128 tokens each and experts that "
        "take next to no time. "
        "The shape is DeepSeek-V3's, but recorded routing brings its own number of experts. The warm run "
        "repeats the cold one.");
    detail::capacity::add_all(runner, cases, 4, 2, study);
    return study;
  });
}

}  // namespace ratsim
