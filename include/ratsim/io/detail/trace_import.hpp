#pragma once

#include <string>

#include "ratsim/io/workload_library.hpp"
#include "ratsim/workload/chakra.hpp"
#include "ratsim/workload/collective_options.hpp"
#include "ratsim/workload/option_reader.hpp"

// What the formats that become a `chakra::Trace` have in common.
namespace ratsim::chakra::detail {

[[nodiscard]] inline Options trace_options(OptionReader& given) {
  using ratsim::detail::algorithm_names;
  Options options;
  given.count("mirror", options.mirror, "run a trace of one rank on this many GPUs");
  given.choice("algorithm", options.algorithm, {algorithm_names.begin(), algorithm_names.end()},
               "of each phase; hierarchical is a ring only on a Ring dimension");
  ratsim::detail::read_nccl_buffers(given, options.algorithm, options.nccl_buffers);
  given.choice("buffers", options.fresh_buffers, {"reused", "fresh"},
               "whether each operation gets new pages");
  return options;
}

[[nodiscard]] inline Imported import_trace(const Trace& trace, Options options,
                                           const ImportRequest& request) {
  if (request.network != nullptr) {
    options.dimensions = astra::tiers_of(*request.network);
  }
  Imported imported = to_workload(trace, options, request.config);
  request.check_gpus(imported.workload.gpus(), "the trace");
  return imported;
}

}  // namespace ratsim::chakra::detail
