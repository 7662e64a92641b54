#pragma once

#include <ostream>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/cli/outputs.hpp"
#include "ratsim/cli/trace_input.hpp"
#include "ratsim/io/binary_trace.hpp"

namespace ratsim::cli {

RATSIM_INLINE void convert_command(const Arguments& arguments) {
  TraceInput input(arguments.trace_in);
  Outputs outputs({arguments.trace_in});
  std::ostream& out = *outputs.open("OUT", arguments.out.trace);
  const auto format = arguments.out.trace_format == "binary" ? TraceFormat::binary : TraceFormat::text;
  print_notes(convert_trace(input.stream(), input.name(), out, format, given_columns(arguments.workload)));
  outputs.finish("");
}

}  // namespace ratsim::cli
