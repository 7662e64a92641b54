#pragma once

// The files that a command writes, and where its result then goes.
#include <concepts>
#include <list>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/notes.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/io/output_file.hpp"
#include "ratsim/io/packed_stream.hpp"

namespace ratsim::cli {

class Outputs {
 public:
  /// No output may replace one of `inputs`.
  explicit Outputs(std::vector<std::string> inputs) : taken_(std::move(inputs)) {}

  /// Null if no path was given. `-` is standard output. A name such as `x.gz` is compressed.
  [[nodiscard]] RATSIM_INLINE std::ostream* open(std::string_view flag,
                                                 const std::optional<std::string>& path);

  /// The same for a file of settings, which `--config` could not read if it were compressed.
  [[nodiscard]] RATSIM_INLINE std::ostream* open_settings(std::string_view flag,
                                                          const std::optional<std::string>& path);

  /// Throws if a write has failed.
  RATSIM_INLINE void check() const;

  /// Puts the files in place, and prints the result: to standard error if a file took standard output.
  RATSIM_INLINE void finish(std::string_view result);

 private:
  std::vector<std::string> taken_;
  std::list<OutputFile> files_;
  std::list<PackedStream> packed_;  // in front of some of the files
  bool standard_output_taken_ = false;
};

template <class T>
concept Printable = requires(const T& result) {
  { to_json(result) } -> std::same_as<Json>;
  { summary(result) } -> std::same_as<std::string>;
};

template <Printable Result>
[[nodiscard]] std::string printed(const Result& result, const OutputArguments& out) {
  if (!out.json) {
    return summary(result);
  }
  Json json = to_json(result);
  json["notes"] = notes_so_far().texts;
  return dump(json);
}

}  // namespace ratsim::cli
