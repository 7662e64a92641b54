#pragma once

// What the command line says about a trace.
#include <string>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/notes.hpp"
#include "ratsim/io/column_list.hpp"
#include "ratsim/io/trace_file.hpp"

namespace ratsim::cli {

[[nodiscard]] inline TraceOptions trace_options(const Arguments& arguments) {
  TraceOptions options;
  if (const auto given = arguments.workload.options.find("columns");
      given != arguments.workload.options.end()) {
    options.columns = blaming("--columns", [&] { return parse_column_list(given->second); });
  }
  if (arguments.reorder_window) {
    options.reorder_window =
        blaming("--reorder-window", [&] { return parse_count(*arguments.reorder_window); });
  }
  if (arguments.addresses) {
    options.addresses = blaming("--addresses", [&] { return parse_address_range(*arguments.addresses); });
  }
  return options;
}

/// The reader refers to `file`.
[[nodiscard]] inline TraceReader open_trace(TraceFile& file, const Arguments& arguments,
                                            const Config& config) {
  TraceReader trace = file.read(config, trace_options(arguments));
  print_notes(trace.notes());
  return trace;
}

}  // namespace ratsim::cli
