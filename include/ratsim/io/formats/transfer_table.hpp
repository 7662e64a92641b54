#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "ratsim/io/column_list.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/io/transfer_table.hpp"
#include "ratsim/io/workload_library.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {

/// It takes any text that is not JSON, so it comes last.
[[nodiscard]] inline WorkloadFormat transfer_table_format() {
  const auto recognises = [](WorkloadLibrary& library, const std::string& path) {
    return !detail::trim(library.text(path)).empty() && !detail::looks_like_json(library.text(path));
  };
  const auto read_options = [](OptionReader& given) -> WorkloadFormat::Import {
    std::vector<std::string> columns;
    given.read({"columns", "NAMES", {}, std::string(columns_help)}, columns, parse_column_list);
    return [columns](const ImportRequest& request) {
      std::istringstream text(request.library->text(request.spec.name));
      return read_transfer_table(text, request.shown_name(), request.config, request.spec.gpus, columns);
    };
  };
  return {"a transfer table", recognises, read_options};
}

}  // namespace ratsim
