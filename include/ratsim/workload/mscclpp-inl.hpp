#pragma once

#include <string>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/workload/imported.hpp"
#include "ratsim/workload/mscclpp.hpp"
#include "ratsim/workload/mscclpp/check.hpp"
#include "ratsim/workload/mscclpp/lowering.hpp"
#include "ratsim/workload/mscclpp/plan.hpp"

namespace ratsim::mscclpp {

RATSIM_INLINE Imported to_workload(const Plan& plan, const Options& options, const Config& config) {
  if (config.mmu.page_size == 0_B) {
    throw ConfigError("mmu.page_size", "must be above zero");
  }
  return ratsim::blaming(plan.file.empty() ? "the plan" : plan.file, [&] {
    const Bytes chunk = detail::checked_chunk(plan, options.size);
    detail::check_length(plan, chunk);
    Imported imported =
        detail::Lowering(plan, {chunk, config.mmu.page_size, plan.in_place, options.tenant}).run();
    const std::vector<std::string> assumed = detail::assumptions(plan, chunk);
    imported.notes.insert(imported.notes.begin(), assumed.begin(), assumed.end());
    return imported;
  });
}

}  // namespace ratsim::mscclpp
