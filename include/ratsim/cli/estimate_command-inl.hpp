#pragma once

#include "ratsim/analytic/estimate_by_name.hpp"
#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/cli/outputs.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/io/summary.hpp"

namespace ratsim::cli {

RATSIM_INLINE void estimate_command(const Arguments& arguments) {
  const Config config = load_settings(arguments);
  if (arguments.mmu != stock_mmu()) {
    throw InputError("an estimate cannot know a policy type of your own; simulate it instead");
  }
  Outputs({}).finish(printed(estimate_by_name(merge_workload(arguments.workload, arguments.settings), config),
                             arguments.out));
}

}  // namespace ratsim::cli
