#pragma once

#include <string>
#include <vector>

#include "ratsim/study/studies/detail/capacity.hpp"
#include "ratsim/study/studies/kv_study.hpp"

namespace ratsim {

RATSIM_INLINE StudyResult kv_study(const StudyOptions& options) {
  std::vector<detail::capacity::Case> cases;
  for (std::size_t input = 0; input <= options.inputs.size(); ++input) {
    WorkloadSpec spec{.name = "kv", .gpus = 5};
    spec.options = {{"prefill_gpus", "4"}, {"count", "4"}, {"layers", "8"}};
    if (input > 0) {
      spec.options.insert({{"prompts", options.inputs[input - 1]}, {"arrivals", "together"}});
    }
    for (const std::string page : {"64KiB", "2MiB", "32MiB", "1GiB"}) {
      cases.push_back({input > 0 ? detail::capacity::label_of(options.inputs[input - 1]) : "1,024 tokens",
                       page,
                       spec,
                       {"pod.gpus_per_node=1", "mmu.large_pages=[]", "mmu.page_size=" + page}});
    }
  }
  return detail::StudyRunner(options).conduct([&](detail::StudyRunner& runner) {
    StudyResult study{.report = Report("The pages of KV-cache migration, and the L2 that they need"),
                      .findings = {.columns = {"Prompts", "Page"}}};
    study.report.add_text(
        "Four prefill GPUs each send one prompt to the same decode GPU at once: the first 8 of Llama-3-70B's "
        "80 layers, in 64 KiB "
        "blocks scattered over a 64 GiB pool. All layers touch ten times the pages. The warm run writes the "
        "same blocks again, "
        "which is the best that a large L2 can do.");
    detail::capacity::add_all(runner, cases, 4, 4, study);
    return study;
  });
}

}  // namespace ratsim
