#pragma once

#include <sstream>
#include <string>

#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/workload_library.hpp"

namespace ratsim::detail {

/// The start of a file as text; empty if it is none.
[[nodiscard]] inline std::string first_text(WorkloadLibrary& library, const std::string& path) {
  std::istringstream bytes(library.first_bytes(path));
  try {
    return read_text(bytes, path);
  } catch (const InputError&) {
    return "";
  }
}

}  // namespace ratsim::detail
