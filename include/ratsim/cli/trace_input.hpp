#pragma once

// The trace that the command line names: its bytes, and its columns.
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/notes.hpp"
#include "ratsim/io/column_list.hpp"
#include "ratsim/io/gzip.hpp"
#include "ratsim/io/input_file.hpp"
#include "ratsim/io/trace_reader.hpp"

namespace ratsim::cli {

/// A file, or standard input for `-`, unpacked if it is gzip.
class TraceInput {
 public:
  explicit TraceInput(const std::string& path)
      : name_(path == "-" ? "standard input" : path),
        file_(path == "-" ? std::ifstream() : open_input(path)),
        bytes_(path == "-" ? std::cin : file_, name_) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::istream& stream() { return bytes_; }

 private:
  std::string name_;
  std::ifstream file_;
  GzipStream bytes_;
};

/// What `--columns` names; empty if it is not given.
[[nodiscard]] inline std::vector<std::string> given_columns(const WorkloadArguments& arguments) {
  const auto given = arguments.options.find("columns");
  if (given == arguments.options.end()) {
    return {};
  }
  return blaming("--columns", [&] { return parse_column_list(given->second); });
}

/// The reader refers to `input`.
[[nodiscard]] inline TraceReader open_trace(TraceInput& input, const Arguments& arguments,
                                            const Config& config) {
  TraceOptions options{.columns = given_columns(arguments.workload)};
  if (arguments.reorder_window) {
    options.reorder_window =
        blaming("--reorder-window", [&] { return parse_count(*arguments.reorder_window); });
  }
  TraceReader trace(input.stream(), input.name(), config, options);
  print_notes(trace.notes());
  return trace;
}

}  // namespace ratsim::cli
