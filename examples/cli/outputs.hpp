// The files that a command writes, and where its result then goes.
#pragma once

#include <concepts>
#include <list>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "arguments.hpp"
#include "notes.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/io/output_file.hpp"

namespace cli {

class Outputs {
 public:
  /// No output may replace one of `inputs`.
  explicit Outputs(std::vector<std::string> inputs) : taken_(std::move(inputs)) {}

  /// Null if no path was given. `-` is standard output.
  [[nodiscard]] std::ostream* open(std::string_view flag, const std::optional<std::string>& path);

  /// Throws if a write has failed.
  void check() const;

  /// Puts the files in place, and prints the result: to standard error if a file took standard output.
  void finish(std::string_view result);

 private:
  std::vector<std::string> taken_;
  std::list<ratsim::OutputFile> files_;
  bool standard_output_taken_ = false;
};

template <class T>
concept Printable = requires(const T& result) {
  { to_json(result) } -> std::same_as<ratsim::Json>;
  { summary(result) } -> std::same_as<std::string>;
};

template <Printable Result>
[[nodiscard]] std::string printed(const Result& result, const OutputArguments& out) {
  if (!out.json) {
    return summary(result);
  }
  ratsim::Json json = to_json(result);
  json["notes"] = notes_so_far().texts;
  return ratsim::detail::dump(json);
}

}  // namespace cli
