#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/option_reader.hpp"
#include "ratsim/workload/workload.hpp"
#include "ratsim/workload/workload_option.hpp"
#include "ratsim/workload/workload_spec.hpp"

// Generators by name, with the files that their options name.
namespace ratsim {

/// Gives the text of a file that an option names.
using ReadText = std::function<std::string(const std::string&)>;

[[nodiscard]] RATSIM_INLINE std::string read_text_file(const std::string& path);

namespace detail {

/// Adds what one workload declares. An option that several have is listed once, with the help of each.
RATSIM_INLINE void merge_options(std::string_view label, const OptionReader& reader,
                                 std::vector<WorkloadOption>& all);

[[nodiscard]] RATSIM_INLINE std::string fingerprint_of_file(const std::string& name);

}  // namespace detail

[[nodiscard]] RATSIM_INLINE std::vector<WorkloadOption> generator_options();

/// Builds one of the generators by name. `notes` gets what was taken from a file without being asked for.
[[nodiscard]] RATSIM_INLINE Workload generate(const WorkloadSpec& spec, const Config& config,
                                              const ReadText& read = read_text_file,
                                              std::vector<std::string>* notes = nullptr);

/// Turns names into workloads. A sweep may call `make` from several threads at once.
struct WorkloadFactory {
  std::function<Workload(const WorkloadSpec&, const Config&)> make =
      [](const WorkloadSpec& spec, const Config& config) { return generate(spec, config); };
  /// The options that `make` knows, so that a misspelt one is refused before anything runs.
  std::vector<WorkloadOption> options = generator_options();
  /// Text that changes when the name of a workload, or of a file in an option, comes to mean something else.
  /// A folder is resumed only if it is the same. It is asked once for each name, and may throw to refuse that
  /// name.
  std::function<std::string(const std::string&)> fingerprint = detail::fingerprint_of_file;
};

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/generate-inl.hpp"
#endif
