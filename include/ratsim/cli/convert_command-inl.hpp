#pragma once

#include <ostream>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/cli/outputs.hpp"
#include "ratsim/cli/trace_input.hpp"
#include "ratsim/io/binary_trace.hpp"

namespace ratsim::cli {

RATSIM_INLINE void convert_command(const Arguments& arguments) {
  TraceFile input(arguments.trace_in, arguments.trace_in_format);
  Outputs outputs(input.files(arguments.trace_in));
  std::ostream& out = *outputs.open("OUT", arguments.out.trace);
  const auto format = arguments.out.trace_format == "binary" ? TraceFormat::binary : TraceFormat::text;
  print_notes(input.convert(out, format, trace_options(arguments)));
  outputs.finish("");
}

}  // namespace ratsim::cli
