#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/detail/digest.hpp"
#include "ratsim/io/chakra_et.hpp"
#include "ratsim/io/detail/trace_import.hpp"
#include "ratsim/io/workload_library.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim::chakra {
namespace detail {

/// A folder, one rank's file, or the prefix of the ranks' files. A pipe is not looked into, as that would use
/// it up.
[[nodiscard]] inline bool names_trace(WorkloadLibrary& /*library*/, const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) {
    return fs::is_directory(path, ignored) || fs::exists(path + ".0.et", ignored) ||
           fs::exists(path + ".0.et.gz", ignored);
  }
  std::ifstream file = open_input(path);
  GzipStream bytes(file, path);
  std::string head(4096, '\0');
  head.resize(static_cast<std::size_t>(bytes.read(head.data(), std::ssize(head)).gcount()));
  return is_trace(head);
}

/// Returns them too.
inline std::vector<std::filesystem::path> add_files(WorkloadLibrary& library, const std::string& path) {
  std::vector<std::filesystem::path> files = files_of(path);
  if (const std::optional<std::filesystem::path> groups = groups_file_of(path)) {
    files.push_back(*groups);
  }
  for (const std::filesystem::path& file : files) {
    library.add_file(file);
  }
  return files;
}

[[nodiscard]] inline std::string digests_of_files(WorkloadLibrary& library, const std::string& path) {
  std::string digests;
  for (const std::filesystem::path& file : add_files(library, path)) {
    std::ifstream bytes = open_input(file);
    digests += ratsim::detail::Digest(std::string(std::istreambuf_iterator<char>(bytes), {})).text();
  }
  return digests;
}

[[nodiscard]] inline WorkloadFormat::Import read_options(OptionReader& given) {
  Options options = trace_options(given);
  given.read({"element_size", "SIZE", {}, "the bytes in one unit of comm_size, for STAGE (default 1)"},
             options.element_size, parse_byte_count);
  given.operation_rate(options.operations_per_second);
  const std::optional<std::string> groups =
      given.file("comm_groups", "the communicator groups (default PREFIX.json)");
  return [options, groups](const ImportRequest& request) {
    const std::string& path = request.spec.name;
    add_files(*request.library, path);
    request.library->add_file(groups.value_or(""));
    const Trace& trace = request.library->read_once(
        fmt::format("trace {:d} {} with {}", groups.has_value(), path, groups.value_or("")),
        [&] { return read(path, groups); });
    return import_trace(trace, options, request);
  };
}

}  // namespace detail

[[nodiscard]] inline WorkloadFormat workload_format() {
  return {"a Chakra trace", detail::names_trace, detail::read_options, detail::digests_of_files};
}

}  // namespace ratsim::chakra
