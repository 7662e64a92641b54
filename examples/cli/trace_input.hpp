// The trace that the command line names: its bytes, and its columns.
#pragma once

#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "ratsim/io/detail/input_file.hpp"
#include "ratsim/io/detail/table_header.hpp"
#include "ratsim/io/gzip.hpp"

namespace cli {

/// A file, or standard input for `-`, unpacked if it is gzip.
class TraceInput {
 public:
  explicit TraceInput(const std::string& path)
      : name_(path == "-" ? "standard input" : path),
        file_(path == "-" ? std::ifstream() : ratsim::detail::open_input(path)),
        bytes_(path == "-" ? std::cin : file_, name_) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::istream& stream() { return bytes_; }

 private:
  std::string name_;
  std::ifstream file_;
  ratsim::GzipStream bytes_;
};

/// What `--columns` names; empty if it is not given.
[[nodiscard]] inline std::vector<std::string> given_columns(const WorkloadArguments& arguments) {
  const auto given = arguments.options.find("columns");
  if (given == arguments.options.end()) {
    return {};
  }
  return ratsim::detail::blaming("--columns",
                                 [&] { return ratsim::detail::parse_column_list(given->second); });
}

}  // namespace cli
