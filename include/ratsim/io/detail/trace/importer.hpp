#pragma once

#include <concepts>
#include <istream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/units.hpp"
#include "ratsim/io/trace_options.hpp"

namespace ratsim::detail {

/// What is known of a file before it is read.
struct TraceStart {
  /// In lower case, with no folder.
  std::string file_name;
  std::string_view bytes;
  /// Those bytes as UTF-8; empty if they are not text.
  std::string text;
};

struct ImportedFile {
  std::istream* stream;
  std::string name;
  Bytes page_size;
};

/// Another tool's trace format. To add one, write a file that defines this, and list it in io/trace_file.hpp.
struct TraceImporter {
  std::string_view name;
  bool (*recognises)(const TraceStart&);
  std::unique_ptr<ImportedRows> (*open)(const ImportedFile&);
  /// The other files that it may read for the one at this path.
  std::vector<std::string> (*files_beside)(const std::string& path) = nullptr;
};

template <std::derived_from<ImportedRows> Rows>
[[nodiscard]] std::unique_ptr<ImportedRows> open_rows(const ImportedFile& file) {
  return std::make_unique<Rows>(file);
}

/// Those of a trace that has addresses and operations, and no time.
[[nodiscard]] constexpr TraceColumns untimed_columns() {
  TraceColumns columns;
  columns.add(TraceField::npa);
  columns.add(TraceField::op);
  return columns;
}

}  // namespace ratsim::detail
