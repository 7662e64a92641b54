#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/io/column_list.hpp"
#include "ratsim/io/detail/table/column_map.hpp"
#include "ratsim/io/detail/table/fields.hpp"

// The ways to learn a table's columns: from a header, from the caller, or from the first row of data.
namespace ratsim::detail {

struct TableFormat {
  /// A file may name its version in a comment before its header, as in `# ratsim trace 1`.
  std::string_view name;
  std::uint64_t version;
  /// The required columns come first.
  std::span<const Column> columns;
  std::size_t required;
  /// A column whose empty field may be left off the end of a row.
  std::string_view may_be_left_off{};
  /// Lists of columns that need no header, as the place of `op` tells them apart.
  std::span<const std::string_view> plain_layouts{};
  /// Whether the user can name the columns, so that a message may suggest it.
  bool takes_names = false;
};

struct TableHeader {
  char delimiter = ',';
  ColumnMap columns{};

  [[nodiscard]] std::size_t width() const { return columns.names().size(); }
};

[[nodiscard]] inline std::string known_columns(const TableFormat& format) {
  std::vector<std::string_view> names(format.columns.size());
  std::ranges::transform(format.columns, names.begin(), &Column::name);
  return join(names);
}

/// Reads a row as a header, with the delimiter that gives the most known columns.
[[nodiscard]] inline TableHeader header_in(std::string_view row, const TableFormat& format) {
  // Matching a name takes time, and a line of the wrong file could hold half a million.
  constexpr std::size_t most_columns = 1024;
  TableHeader best{.columns = ColumnMap(format.columns, {})};
  std::vector<std::string_view> names;
  for (const char delimiter : {',', ';', '\t', '|', ' '}) {
    if (split_fields(row, delimiter, names) == RowShape::whole && names.size() <= most_columns) {
      if (ColumnMap columns(format.columns, names); columns.known() > best.columns.known()) {
        best = {.delimiter = delimiter, .columns = std::move(columns)};
      }
    }
  }
  return best;
}

/// Spaces come last, as they may pad the fields between other delimiters. Tabs among them count as spaces.
[[nodiscard]] inline char delimiter_of(std::string_view row) {
  for (const char delimiter : {';', '|', '\t', ','}) {
    if (row.find(delimiter) != std::string_view::npos) {
      return delimiter;
    }
  }
  return ' ';
}

/// The columns that the caller has named. Every name must be known, as a wrong one would lose a column.
[[nodiscard]] inline ColumnMap named_columns(std::span<const std::string> given, const TableFormat& format) {
  std::vector<std::string_view> names(given.begin(), given.end());
  std::ranges::replace(names, skipped_column, std::string_view());
  ColumnMap columns(format.columns, names);
  columns.check();
  for (std::size_t position = 0; position < names.size(); ++position) {
    if (!names[position].empty() && !columns.column_at(position)) {
      throw InputError(fmt::format("{} is repeated, or is not one of {}, or {}", quote(names[position]),
                                   known_columns(format), skipped_column));
    }
  }
  if (const std::vector<std::string_view> missing = columns.missing(format.required); !missing.empty()) {
    throw InputError(fmt::format("the list lacks {}", join(missing)));
  }
  return columns;
}

/// The plain layout that a first row of data is in, if any.
[[nodiscard]] inline std::optional<TableHeader> plain_header(std::string_view row,
                                                             const TableFormat& format) {
  const char delimiter = delimiter_of(row) == '\t' ? ' ' : delimiter_of(row);
  std::vector<std::string_view> cells;
  if (split_fields(row, delimiter, cells) != RowShape::whole) {
    return std::nullopt;
  }
  while (!cells.empty() && cells.back().empty()) {
    cells.pop_back();
  }
  for (const std::string_view layout : format.plain_layouts) {
    const std::vector<std::string_view> names = split(layout, ",");
    if (std::ranges::equal(names, cells, [](std::string_view name, std::string_view cell) {
          return (name == "op") == op_named(cell).has_value();
        })) {
      return TableHeader{.delimiter = delimiter, .columns = ColumnMap(format.columns, names)};
    }
  }
  return std::nullopt;
}

}  // namespace ratsim::detail
