#include <ostream>

#include "arguments.hpp"
#include "inputs.hpp"
#include "outputs.hpp"
#include "ratsim/io/binary_trace.hpp"
#include "trace_input.hpp"

namespace cli {

void convert_command(const Arguments& arguments) {
  TraceInput input(arguments.trace_in);
  Outputs outputs({arguments.trace_in});
  std::ostream& out = *outputs.open("OUT", arguments.out.trace);
  const auto format =
      arguments.out.trace_format == "binary" ? ratsim::TraceFormat::binary : ratsim::TraceFormat::text;
  print_notes(
      ratsim::convert_trace(input.stream(), input.name(), out, format, given_columns(arguments.workload)));
  outputs.finish("");
}

}  // namespace cli
