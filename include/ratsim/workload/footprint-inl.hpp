#pragma once

#include <cstdint>
#include <vector>

#include "ratsim/workload/detail/survey.hpp"
#include "ratsim/workload/footprint.hpp"

namespace ratsim {

RATSIM_INLINE std::vector<std::uint64_t> pages_touched(const Workload& workload, const Config& config) {
  detail::Survey survey(config, workload.gpus());
  static_cast<void>(survey.add(workload));
  return survey.pages();
}

}  // namespace ratsim
