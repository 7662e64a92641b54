#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <istream>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/io/detail/table/cell_values.hpp"
#include "ratsim/io/detail/table/fields.hpp"
#include "ratsim/io/detail/table/line_reader.hpp"
#include "ratsim/io/detail/table/table_header.hpp"
#include "ratsim/io/detail/table/table_start.hpp"

namespace ratsim::detail {

/// The one reader of delimited text: a header in any order and case, then rows, as people save them.
class DelimitedReader {
 public:
  /// `names` are the columns of a table that has no header, or they stand in for its header.
  DelimitedReader(std::istream& stream, std::string name, const TableFormat& format,
                  std::span<const std::string> names = {})
      : lines_(stream, std::move(name)), format_(format) {
    TableStart start(lines_, format_, names);
    header_ = start.header();
    plain_ = start.is_plain();
    line_ = start.header_line();
    decimals_ = DecimalReader(header_.delimiter);
    take_header();
    for (const NumberedLine& comment : start.comments_among_data()) {
      check_comment(comment.text, comment.number);
    }
    if (start.first_row()) {
      row_ = *start.first_row();
      row_is_waiting_ = true;
    }
  }

  /// What the user may not have meant. The end of the file can add to them.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] const ColumnMap& columns() const { return header_.columns; }
  [[nodiscard]] bool has(std::size_t column) const { return columns()[column].has_value(); }
  /// Whether the table is in one of its format's plain layouts, with no header.
  [[nodiscard]] bool is_plain() const { return plain_; }

  /// The unit that the header gives a column, as in `ColumnMatch`.
  [[nodiscard]] std::optional<std::uint64_t> unit(std::size_t column) const {
    return has(column) ? columns()[column]->match.unit : std::nullopt;
  }

  // These serve a caller that can read some rows straight from the text.
  [[nodiscard]] char delimiter() const { return header_.delimiter; }
  [[nodiscard]] std::size_t width() const { return header_.width(); }
  [[nodiscard]] const char* ahead() const { return row_is_waiting_ ? "" : lines_.ahead(); }
  void skip_row(std::size_t length) {
    lines_.skip_line(length);
    line_ = lines_.line_number();
  }

  /// Moves to the next data row. Returns false at the end.
  bool next() {
    while (std::exchange(row_is_waiting_, false) || read_row()) {
      line_ = lines_.line_number();
      split_row();
      if (!std::ranges::all_of(fields_, &std::string_view::empty)) {
        check_not_totals();
        check_width();
        if (lines_.unended()) {
          notes_.push_back(fmt::format("{}:{}: the last row has no line ending; was the file cut off?",
                                       lines_.name(), line_));
        }
        return true;
      }
    }
    return false;
  }

  /// Empty if the table has no such column.
  [[nodiscard]] std::string_view text(std::size_t column) const {
    const std::optional<ColumnPlace>& at = columns()[column];
    return at && at->position < fields_.size() ? fields_[at->position] : std::string_view();
  }

  /// Parses one field, and gives any error its line and the file's own name for the column.
  template <std::invocable<std::string_view> Parse>
  [[nodiscard]] auto field(std::size_t column, Parse&& parse) const {
    try {
      return parse(text(column));
    } catch (const InputError& error) {
      const ColumnPlace& place = *columns()[column];
      refuse(
          fmt::format("{}: {}", place.match.exact ? format_.columns[column].name : place.name, error.what()));
    }
  }

  // These three read a field in the unit that the header gives it.

  [[nodiscard]] Npa address(std::size_t column) const {
    return Npa(field(column, [&](std::string_view cell) {
      return unit(column) && !cell.empty() && !has_hex_prefix(cell) ? parse_whole(fmt::format("0x{}", cell))
                                                                    : parse_address(cell);
    }));
  }

  [[nodiscard]] Bytes size(std::size_t column) {
    return field(column,
                 [&](std::string_view cell) { return decimals_.size(cell, unit(column).value_or(1)); });
  }

  [[nodiscard]] Picoseconds time(std::size_t column) {
    return field(column, [&](std::string_view cell) {
      const Wide picoseconds = decimals_.time(cell, *unit(column));
      if (picoseconds > max_ticks) {
        throw InputError(fmt::format("{} is too large: at most 13 days can be simulated", quote(cell)));
      }
      return Picoseconds(static_cast<std::uint64_t>(picoseconds));
    });
  }

  [[noreturn]] void refuse(std::string_view cause) const { refuse_at(line_, cause); }
  [[noreturn]] void refuse_at(std::size_t line, std::string_view cause) const {
    lines_.refuse_at(line, cause);
  }

 private:
  void take_header() {
    try {
      columns().check();
    } catch (const InputError& error) {
      refuse(
          fmt::format("{}{}", error.what(), format_.takes_names ? "; --columns can replace the header" : ""));
    }
    for (std::size_t position = 0; position < width(); ++position) {
      const std::string& name = columns().names()[position];
      const std::optional<std::size_t> column = columns().column_at(position);
      if (column ? format_.columns[*column].name != format_.may_be_left_off : !name.empty()) {
        least_width_ = position + 1;
      }
      if (!column && !name.empty()) {
        notes_.push_back(fmt::format("{}:{}: the column {} is ignored; the known ones are {}", lines_.name(),
                                     line_, quote(name), known_columns(format_)));
      }
    }
  }

  bool read_row() {
    while (const std::optional<std::string_view> line = lines_.next()) {
      const std::string_view content = trim(*line);
      if (is_comment(content)) {
        check_comment(*line, lines_.line_number());
      } else if (!content.empty()) {
        row_ = *line;
        return true;
      }
    }
    return false;
  }

  /// `#1,0,4,0x0,4096` may be a row whose first field is `#1`, unless that field has to be a value.
  void check_comment(std::string_view comment, std::size_t line) const {
    check_format_version(comment, format_.name, format_.version,
                         [&](std::string_view cause) { refuse_at(line, cause); });
    std::vector<std::string_view> cells;
    const std::string_view body = comment_body(trim(comment));
    if (body.empty() || is_blank(body.front()) ||
        split_fields(comment, delimiter(), cells) != RowShape::whole ||
        cells.size() < std::max<std::size_t>(least_width_, 2) || !has_required_numbers(cells)) {
      return;
    }
    const std::optional<std::size_t> first = columns().column_at(0);
    if (cells.front().empty() || !first || format_.columns[*first].type == ColumnType::text) {
      refuse_at(line,
                "the line may be a comment or a row; quote the field that begins it, or put a space after "
                "the comment's mark");
    }
  }

  [[nodiscard]] bool has_required_numbers(std::span<const std::string_view> cells) const {
    for (std::size_t column = 0; column < format_.required; ++column) {
      if (!looks_like_number(cells[columns()[column]->position])) {
        return false;
      }
    }
    return true;
  }

  void split_row() {
    RowShape shape = split_fields(row_, delimiter(), fields_);
    if (shape == RowShape::open_quote) {
      for (std::optional<std::string_view> more; shape == RowShape::open_quote &&
                                                 row_.size() <= LineReader::longest_line &&
                                                 (more = lines_.next());) {
        row_.append(" ").append(*more);
        shape = more->find('"') == std::string_view::npos ? shape : split_fields(row_, delimiter(), fields_);
      }
    }
    if (shape != RowShape::whole) {
      refuse(shape == RowShape::open_quote ? "a quote is never closed"
                                           : "there is text after a closing quote");
    }
  }

  /// The first column may take any text, and then the sums would pass for one more row.
  void check_not_totals() const {
    const std::string first = lower_case(fields_.front());
    if (first == "total" || first == "totals" || first == "grand total") {
      refuse("this row holds totals; remove it");
    }
  }

  void check_width() const {
    const bool extra = fields_.size() > width() &&
                       !std::ranges::all_of(std::span(fields_).subspan(width()), &std::string_view::empty);
    if (extra || fields_.size() < least_width_) {
      refuse(fmt::format("the row has {} field{}, but the table has {} column{}", fields_.size(),
                         fields_.size() == 1 ? "" : "s", width(), width() == 1 ? "" : "s"));
    }
  }

  LineReader lines_;
  TableFormat format_;
  TableHeader header_;
  bool plain_ = false;
  std::size_t least_width_ = 0;
  DecimalReader decimals_;
  std::vector<std::string> notes_;

  std::size_t line_ = 0;
  std::string row_;
  bool row_is_waiting_ = false;
  std::vector<std::string_view> fields_;
};

}  // namespace ratsim::detail
