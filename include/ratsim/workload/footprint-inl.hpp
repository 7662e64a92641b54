#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ratsim/workload/detail/page_set.hpp"
#include "ratsim/workload/footprint.hpp"
#include "ratsim/workload/pretranslate.hpp"

namespace ratsim {

RATSIM_INLINE std::vector<std::uint64_t> pages_touched(const Workload& workload, const Config& config) {
  const detail::Topology topology(config);
  const Bytes page = config.mmu.page_size;
  std::vector<detail::PageSet> touched(workload.gpus());
  workload.for_each_step([&](const StepView& step) {
    if (const std::optional<Transfer> moved = detail::translated_part(step.transfer, topology)) {
      touched[moved->destination].add(moved->tenant, (moved->npa - Npa{}) / page,
                                      (moved->npa - Npa{} + moved->bytes - 1_B) / page + 1);
    }
  });
  std::vector<std::uint64_t> pages(touched.size());
  std::ranges::transform(touched, pages.begin(), &detail::PageSet::count);
  return pages;
}

}  // namespace ratsim
