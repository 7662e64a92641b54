#pragma once

#include <fmt/format.h>

#include <string>

#include "ratsim/analytic/estimate.hpp"
#include "ratsim/analytic/estimate_by_name.hpp"
#include "ratsim/workload/collective_options.hpp"
#include "ratsim/workload/generators.hpp"

namespace ratsim {

RATSIM_INLINE Estimate estimate_by_name(const WorkloadSpec& spec, const Config& config) {
  const std::string_view name = without_generator_prefix(spec.name);
  if (!detail::is_collective(name)) {
    throw InputError(fmt::format("{} cannot be estimated, only {} can; simulate it instead",
                                 detail::quote(spec.name), detail::join(detail::collective_names)));
  }
  OptionReader options(spec, config);
  const detail::CollectiveSpec asked = detail::collective_in(name, options);
  options.finish(name);
  if (asked.pool) {
    throw InputError("the estimate does not cover a memory pool; simulate instead");
  }
  return asked.paged ? estimate(asked.paged_shape(config), config) : estimate(asked.shape, config);
}

}  // namespace ratsim
