#pragma once

#include <string>

#include "ratsim/io/json.hpp"
#include "ratsim/io/workload_library.hpp"

namespace ratsim::detail {

/// Null unless the file is a JSON object. Several formats look at it, so it is parsed once.
[[nodiscard]] inline const Json& json_in(WorkloadLibrary& library, const std::string& path) {
  return library.read_once("JSON of " + path, [&] {
    const std::string& text = library.text(path);
    return looks_like_json(text) ? blaming(shown_path(path), [&] { return parse_json(text); }) : Json();
  });
}

}  // namespace ratsim::detail
