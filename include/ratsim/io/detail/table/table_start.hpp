#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/io/detail/table/cell_values.hpp"
#include "ratsim/io/detail/table/fields.hpp"
#include "ratsim/io/detail/table/line_reader.hpp"
#include "ratsim/io/detail/table/table_header.hpp"

namespace ratsim::detail {

struct NumberedLine {
  std::size_t number = 0;
  std::string text{};
};

/// Reads past a table's titles and comments, up to its header or its first row of data. It passes over no row
/// that has the shape of data.
class TableStart {
 public:
  TableStart(LineReader& lines, const TableFormat& format, std::span<const std::string> names)
      : lines_(&lines), format_(format) {
    if (!names.empty()) {
      named_ = blaming(lines.name() + ": columns", [&] { return named_columns(names, format); });
    }
    while (titles_.size() <= most_titles) {
      const std::optional<std::string_view> line = lines.next();
      if (!line) {
        break;
      }
      if (take({.number = lines.line_number(), .text = std::string(*line)})) {
        return;
      }
    }
    if (titles_.empty()) {
      throw InputError(
          fmt::format("{}: is empty; expected a table with the column(s) {}", lines.name(), wanted()));
    }
    refuse_header();
  }

  [[nodiscard]] const TableHeader& header() const { return header_; }
  /// That of the first row, if there is no header.
  [[nodiscard]] std::size_t header_line() const { return header_line_; }
  [[nodiscard]] bool is_plain() const { return plain_; }
  /// The last line that was read, if it is data.
  [[nodiscard]] const std::optional<std::string>& first_row() const { return first_row_; }
  /// The comments just above that row, which only the columns can tell from data.
  [[nodiscard]] const std::vector<NumberedLine>& comments_among_data() const { return comments_; }

 private:
  static constexpr std::size_t most_titles = 32;

  /// Returns true once the columns are known.
  bool take(const NumberedLine& line) {
    const std::string_view content = trim(line.text);
    if (is_comment(content)) {
      check_format_version(content, format_.name, format_.version,
                           [&](std::string_view cause) { lines_->refuse_at(line.number, cause); });
      if (comments_.size() > most_titles) {
        comments_.erase(comments_.begin());
      }
      comments_.push_back(line);
      return false;
    }
    if (content.find_first_not_of(",;|\t\" ") == std::string_view::npos) {
      return false;
    }
    if (!named_ && try_header(line.text, line.number, false)) {
      comments_.clear();
      check_titles();
      return true;
    }
    if (looks_like_data(content) || (named_ && fits(line.text, named_header(line.text)))) {
      take_first_row(line);
      return true;
    }
    titles_.push_back(line);
    comments_.clear();
    return false;
  }

  /// Apart by spaces, a title such as "NPA trace of one run" has a known name too. So there most names must
  /// be known, unless the data follows at once.
  bool try_header(std::string_view row, std::size_t line, bool data_follows) {
    header_ = header_in(row, format_);
    header_line_ = line;
    return header_.columns.missing(format_.required).empty() &&
           (data_follows || header_.delimiter != ' ' || 2 * header_.columns.known() > header_.width());
  }

  void take_first_row(const NumberedLine& row) {
    first_row_ = row.text;
    // NumPy writes the header as a comment.
    if (!named_ && ((!comments_.empty() &&
                     try_header(comment_body(trim(comments_.back().text)), comments_.back().number, false)) ||
                    (!titles_.empty() && try_header(titles_.back().text, titles_.back().number, true)))) {
      return;
    }
    header_line_ = row.number;
    if (named_) {
      header_ = named_header(row.text);
      return;
    }
    const std::optional<TableHeader> plain = plain_header(row.text, format_);
    if (!plain || !titles_.empty()) {
      refuse_header();
    }
    header_ = *plain;
    plain_ = true;
  }

  [[nodiscard]] TableHeader named_header(std::string_view row) const {
    const char delimiter = delimiter_of(row);
    const bool mixed_blanks = delimiter == '\t' && split(row, "\t").size() < named_->names().size() &&
                              split(row, " \t").size() > split(row, "\t").size();
    return {.delimiter = mixed_blanks ? ' ' : delimiter, .columns = *named_};
  }

  /// Whether a row is as wide as the table, with a number in one of the required columns.
  [[nodiscard]] bool fits(std::string_view row, const TableHeader& header) const {
    std::vector<std::string_view> cells;
    if (split_fields(row, header.delimiter, cells) != RowShape::whole || cells.size() != header.width()) {
      return false;
    }
    for (std::size_t column = 0; column < format_.required; ++column) {
      if (looks_like_number(cells[header.columns[column]->position])) {
        return true;
      }
    }
    return false;
  }

  /// A row with much text in it shows itself as data only beside the header. With two columns, it is more
  /// likely a title such as `GPUs,16`.
  void check_titles() const {
    for (const NumberedLine& title : titles_) {
      if (header_.width() > 2 && header_.delimiter != ' ' && title.text.find(",,") == std::string::npos &&
          fits(title.text, header_)) {
        lines_->refuse_at(title.number, "this row of data stands above the header");
      }
    }
  }

  [[nodiscard]] std::string wanted() const {
    return join(ColumnMap(format_.columns, {}).missing(format_.required));
  }

  /// Blames the title that is most like a header, or else the row that should have had one above it.
  [[noreturn]] void refuse_header() const {
    const std::string_view fix = format_.takes_names ? ", or name the columns with --columns" : "";
    if (titles_.empty()) {
      lines_->refuse_at(lines_->line_number(),
                        fmt::format("expected a header with the column(s) {} above this row of data; put one "
                                    "there{}",
                                    wanted(), fix));
    }
    const auto best = std::ranges::max_element(
        titles_.rbegin(), titles_.rend(), {},
        [&](const NumberedLine& title) { return header_in(title.text, format_).columns.known(); });
    if (named_) {
      lines_->refuse_at(titles_.front().number, "no row of data follows");
    }
    const std::vector<std::string_view> missing =
        header_in(best->text, format_).columns.missing(format_.required);
    lines_->refuse_at(best->number,
                      fmt::format("expected a header with the column(s) {}, but {} {}; mend it{}", wanted(),
                                  quote(trim(best->text)),
                                  missing.empty() ? "has no data below it" : "lacks " + join(missing), fix));
  }

  LineReader* lines_;
  TableFormat format_;
  std::optional<ColumnMap> named_;
  std::vector<NumberedLine> titles_;
  std::vector<NumberedLine> comments_;

  TableHeader header_;
  std::size_t header_line_ = 0;
  bool plain_ = false;
  std::optional<std::string> first_row_;
};

}  // namespace ratsim::detail
