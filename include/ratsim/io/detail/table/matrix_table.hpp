#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/io/detail/table/line_reader.hpp"
#include "ratsim/io/detail/table/matrix_labels.hpp"
#include "ratsim/io/detail/table/table_header.hpp"

namespace ratsim::detail {

/// The text of a matrix, taken apart: a square of cells and their labels, without titles and totals.
class MatrixTable {
 public:
  struct Row {
    std::size_t line = 0;
    std::string text{};
    std::vector<std::string> fields{};
    /// The empty fields at its end, which `fields` leaves out.
    std::size_t empties = 0;
  };

  MatrixTable(std::istream& stream, const std::string& name) : lines_(stream, name) {
    while (const std::optional<std::string_view> line = lines_.next()) {
      check_format_version(*line, "matrix", 1,
                           [&](std::string_view cause) { lines_.refuse_at(lines_.line_number(), cause); });
      if (!is_comment(trim(*line)) && line->find_first_not_of(",;|\t\" ") != std::string_view::npos) {
        rows_.push_back({lines_.line_number(), std::string(*line)});
      }
      if (rows_.size() > max_gpus + 64) {
        lines_.refuse_at(lines_.line_number(), fmt::format("a matrix has at most {} rows", max_gpus));
      }
    }
    if (rows_.empty()) {
      throw InputError(fmt::format("{}: is empty; expected a square of sizes", name));
    }
    split_rows();
    take_titles();
    drop_total_rows();
    drop_total_columns();
    take_numbers_as_header();
    row_labels_ = take_row_labels();
    check_square();
  }

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] std::size_t header_line() const { return header_.line; }
  [[nodiscard]] char delimiter() const { return delimiter_; }
  /// The bytes that a bare number counts, which a title or the header may give.
  [[nodiscard]] std::uint64_t unit() const { return unit_; }
  /// Empty if the rows have none.
  [[nodiscard]] const std::vector<std::string>& row_labels() const { return row_labels_; }

  /// Empty if the last title does not have a word for each column.
  [[nodiscard]] std::vector<std::string> column_labels() const {
    const std::vector<std::string>& words = header_.fields;
    if (words.size() != rows_.size() && (row_labels_.empty() || words.size() != rows_.size() + 1)) {
      return {};
    }
    return {words.end() - std::ssize(rows_), words.end()};
  }

  [[noreturn]] void refuse_at(std::size_t line, std::string_view cause) const {
    lines_.refuse_at(line, cause);
  }

 private:
  [[nodiscard]] static bool is_word(std::string_view field) {
    return !field.empty() && !is_digit(field.front()) && field.find_first_of("#-.") != 0;
  }

  [[nodiscard]] static bool is_rank(std::string_view field) {
    return !field.empty() && field.size() <= 4 && std::ranges::all_of(field, is_digit) &&
           parse_whole(field) <= max_gpus;
  }

  void split_rows() {
    delimiter_ = delimiter_of(rows_.back().text);
    std::vector<std::string_view> fields;
    for (Row& row : rows_) {
      if (split_fields(row.text, delimiter_, fields) != RowShape::whole) {
        lines_.refuse_at(row.line, "a quote is not closed where its field ends");
      }
      row.fields.assign(fields.begin(), fields.end());
      for (; row.fields.size() > 1 && row.fields.back().empty(); ++row.empties) {
        row.fields.pop_back();
      }
    }
  }

  void take_header() {
    header_ = std::move(rows_.front());
    rows_.erase(rows_.begin());
    // A unit that follows a number, as in "Run with 16 MiB", is not that of the cells.
    std::string before;
    for (const std::string_view word :
         split(std::string_view(header_.text).substr(0, 200), " _-()[],;|\t\":")) {
      const std::optional<std::uint64_t> unit = word.size() > 1 ? size_unit(word) : std::nullopt;
      unit_ = unit && !looks_like_number(before) ? *unit : unit_;
      before = word;
    }
  }

  /// The last of them may be the columns' labels.
  void take_titles() {
    const auto is_text = [this](const Row& row) {
      const auto is_number = [](const std::string& field) {
        return !field.empty() && is_digit(field.front());
      };
      if (row.fields.size() + 1 < rows_.back().fields.size() ||
          row.fields.size() > rows_.back().fields.size()) {
        return !looks_like_data(row.text);
      }
      const bool sizes = std::any_of(row.fields.begin() + 1, row.fields.end(), is_number);
      return sizes ? row.fields.size() != rows_.back().fields.size() && !looks_like_data(row.text)
                   : is_word(row.fields.back());
    };
    while (rows_.size() > 1 && is_text(rows_.front())) {
      take_header();
    }
  }

  void drop_total_rows() {
    if (const std::vector<std::string>& first = rows_.front().fields;
        rows_.size() > 1 && std::any_of(first.begin() + 1, first.end(), is_total)) {
      take_header();
    }
    // The first row may yet turn out to be a header, with a corner such as "Total bytes".
    const bool headed = header_.fields.size() + 1 >= rows_.front().fields.size();
    rows_.erase(std::remove_if(rows_.begin() + (headed ? 0 : 1), rows_.end(),
                               [](const Row& row) { return is_total(row.fields.front()); }),
                rows_.end());
    if (rows_.empty()) {
      lines_.refuse_at(lines_.line_number(), "the matrix has only totals");
    }
  }

  /// A header may lack its corner, so columns are counted from the right.
  void drop_total_columns() {
    const std::size_t width = rows_.front().fields.size();
    std::vector<std::string>& labels = header_.fields;
    const bool has_labels = labels.size() == width || labels.size() + 1 == width;
    for (Row& row : rows_) {
      for (; row.empties > 0 && row.fields.size() < width; --row.empties) {
        row.fields.emplace_back();
      }
    }
    for (std::size_t at = labels.size(); has_labels && at-- > 1;) {
      const auto from_right = static_cast<std::ptrdiff_t>(labels.size() - at);
      if (is_total(labels[at])) {
        for (Row& row : rows_) {
          if (std::ssize(row.fields) > from_right) {
            row.fields.erase(row.fields.end() - from_right);
          }
        }
        labels.erase(labels.end() - from_right);
      }
    }
  }

  /// Numbers in the first row are labels if they count from 0, or if the rows begin with the same ones.
  void take_numbers_as_header() {
    const std::vector<std::string>& first = rows_.front().fields;
    const std::size_t ranks = rows_.size() - 1;
    const bool corner = first.size() == ranks + 1 && (first[0].empty() || is_word(first[0]));
    if (ranks < 2 || (!corner && first.size() != ranks)) {
      return;
    }
    const std::vector<std::string> above(first.begin() + (corner ? 1 : 0), first.end());
    std::vector<std::string> beside;
    std::vector<std::string> counted;
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      beside.push_back(rows_[rank + 1].fields[0]);
      counted.push_back(std::to_string(rank));
    }
    const bool both =
        rows_[1].fields.size() + rows_[1].empties > ranks && std::ranges::is_permutation(above, beside);
    if (std::ranges::all_of(above, is_rank) && (both || std::ranges::is_permutation(above, counted))) {
      check_not_sizes(above);
      take_header();
    }
  }

  /// A symmetric matrix with an empty diagonal begins its rows with the numbers of its first row too.
  void check_not_sizes(const std::vector<std::string>& labels) const {
    const auto has_diagonal = [this](const Row& row) {
      const auto at = static_cast<std::size_t>(&row - rows_.data());
      return at < row.fields.size() && !row.fields[at].empty();
    };
    const auto beyond = [&](const std::string& label) { return parse_whole(label) > labels.size(); };
    if (std::ranges::none_of(rows_, has_diagonal) && std::ranges::any_of(labels, beyond)) {
      lines_.refuse_at(rows_.front().line,
                       "these numbers may be labels or sizes; begin the row with a word if they are labels, "
                       "or else with 0");
    }
  }

  [[nodiscard]] std::vector<std::string> take_row_labels() {
    const bool headed = header_.fields.size() >= rows_.size();
    std::vector<std::string> labels;
    for (const Row& row : rows_) {
      const std::string& first = row.fields.front();
      if (!is_word(first) && !(headed ? is_rank(first) : first == std::to_string(labels.size()))) {
        return {};
      }
      labels.push_back(first);
    }
    // Most rows must have room for a label, so that one row with a size too many is blamed itself.
    const auto wide =
        std::ranges::count_if(rows_, [&](const Row& row) { return row.fields.size() > rows_.size(); });
    if (2 * wide < std::ssize(rows_) && !std::ranges::all_of(labels, is_word)) {
      return {};
    }
    for (Row& row : rows_) {
      row.fields.erase(row.fields.begin());
    }
    return labels;
  }

  void check_square() {
    for (Row& row : rows_) {
      // Only a delimiter tells an empty last cell from a file that is cut off.
      if (row.fields.size() < rows_.size() && row.fields.size() + row.empties >= rows_.size()) {
        row.fields.resize(rows_.size());
      }
      if (row.fields.size() != rows_.size()) {
        lines_.refuse_at(row.line,
                         fmt::format("the row has {} sizes, but the matrix has {} rows; it must be square",
                                     row.fields.size(), rows_.size()));
      }
    }
  }

  LineReader lines_;
  char delimiter_ = ',';
  std::vector<Row> rows_;
  Row header_;
  std::vector<std::string> row_labels_;
  std::uint64_t unit_ = 1;
};

}  // namespace ratsim::detail
