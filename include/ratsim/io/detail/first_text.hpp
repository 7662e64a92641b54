#pragma once

#include <string>

#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/workload_library.hpp"

namespace ratsim::detail {

/// The start of a file as text; empty if it is none.
[[nodiscard]] inline std::string first_text(WorkloadLibrary& library, const std::string& path) {
  return text_in(library.first_bytes(path));
}

}  // namespace ratsim::detail
