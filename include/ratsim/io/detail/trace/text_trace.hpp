#pragma once

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/parse.hpp"
#include "ratsim/io/detail/table/delimited_reader.hpp"
#include "ratsim/io/detail/trace/tidy_rows.hpp"
#include "ratsim/io/detail/trace/trace_row.hpp"

namespace ratsim::detail {

/// The rows of a text trace, in the order of the file.
class TextTrace {
 public:
  TextTrace(std::istream& stream, std::string name, std::span<const std::string> names = {})
      : table_(stream, std::move(name),
               {.name = "trace",
                .version = 1,
                .columns = trace_columns,
                .required = 1,
                .plain_layouts = plain_layouts,
                .takes_names = true},
               names),
        columns_{.picoseconds = table_.has(trace_fields)},
        // DRAMsim3 and Ramulator 1, which put the operation second, read an address as hex even without 0x.
        needs_hex_prefix_(table_.is_plain() && table_.width() > 1 && table_.columns().column_at(0) == 0U),
        tidy_(table_.delimiter(), table_.width()) {
    for (const std::string& column : table_.columns().names()) {
      if (ColumnName(column).match(after_column)) {
        table_.refuse(fmt::format("the column {} makes this a transfer table, which is for 'ratsim run'",
                                  quote(column)));
      }
    }
    for (const TraceField field : all_trace_fields) {
      if (const std::optional<ColumnPlace>& place = table_.columns()[columns_.column(field)]) {
        columns_.add(field);
        tidy_.place(place->position, field, tidy_kind(field), place->match.unit.value_or(1));
      }
    }
  }

  [[nodiscard]] const TraceColumns& columns() const { return columns_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return table_.notes(); }

  /// Writes the fields that the trace has. Returns false at the end.
  [[nodiscard]] bool next(TraceRow& row) { return next_if_tidy(row) || next_in_general(row); }

  [[nodiscard]] bool next_if_tidy(TraceRow& row) {
    const std::size_t length = tidy_.read(table_.ahead(), row);
    if (length != 0) {
      table_.skip_row(length);
    }
    return length != 0;
  }

  [[nodiscard, gnu::noinline]] bool next_in_general(TraceRow& row) {
    if (!table_.next()) {
      return false;
    }
    for (const TraceField field : all_trace_fields) {
      if (columns_.has(field)) {
        row[field] = parse(field);
      }
    }
    return true;
  }

  /// The line of the last row.
  [[nodiscard]] std::uint64_t place() const { return table_.line(); }
  [[noreturn]] void refuse_at(std::uint64_t line, std::string_view cause) const {
    table_.refuse_at(line, cause);
  }

 private:
  /// A bare list, and the memory traces of Ramulator 1, Ramulator 2 and DRAMsim3.
  static constexpr std::array<std::string_view, 4> plain_layouts = {"npa", "npa,op", "op,npa",
                                                                    "npa,op,cycle"};

  [[nodiscard]] TidyRows::Kind tidy_kind(TraceField field) const {
    using enum TidyRows::Kind;
    const std::optional<std::uint64_t> unit = table_.unit(columns_.column(field));
    if (field == TraceField::npa && (unit || needs_hex_prefix_)) {
      return hex;
    }
    if (field == TraceField::op) {
      return op;
    }
    return unit ? scaled : whole;
  }

  [[nodiscard]] std::uint64_t parse(TraceField field) {
    const std::size_t column = columns_.column(field);
    if (field == TraceField::npa) {
      const std::uint64_t npa = table_.address(column).value();
      if (needs_hex_prefix_ && npa > 9 && !has_hex_prefix(table_.text(column))) {
        table_.refuse(
            fmt::format("npa: {} may be decimal or hex; write 0x, or name the column npa or npa_hex "
                        "with --columns",
                        quote(table_.text(column))));
      }
      return npa;
    }
    if (field == TraceField::op) {
      return static_cast<std::uint64_t>(table_.field(column, parse_op_cell));
    }
    if (field == TraceField::time && columns_.picoseconds) {
      return static_cast<std::uint64_t>(table_.time(column).count());
    }
    if (field == TraceField::bytes) {
      return table_.size(column).count();
    }
    return table_.field(column,
                        [&](std::string_view text) { return parse_whole(text, trace_limits[field]); });
  }

  DelimitedReader table_;
  TraceColumns columns_;
  bool needs_hex_prefix_;
  TidyRows tidy_;
};

}  // namespace ratsim::detail
