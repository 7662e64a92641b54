#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <numeric>
#include <string>
#include <vector>

#include "ratsim/core/parse.hpp"
#include "ratsim/io/detail/line_reader.hpp"
#include "ratsim/io/detail/matrix_labels.hpp"
#include "ratsim/io/detail/table_header.hpp"
#include "ratsim/workload/alltoallv.hpp"

namespace ratsim {
namespace detail {

/// A square of sizes, which may have titles above it, labels above and to its left, and totals.
class MatrixReader {
 public:
  MatrixReader(std::istream& stream, const std::string& name) : lines_(stream, name) {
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
  }

  [[nodiscard]] TrafficMatrix read() {
    split_rows();
    take_titles();
    drop_totals();
    take_numbers_as_header();
    const AxisLabels senders = labels_on(rows_.front().line, take_row_labels());
    check_square();
    const AxisLabels receivers = labels_on(header_.line, column_labels(!senders.labels().empty()));
    check_labels(senders, receivers);
    const std::vector<std::size_t> row_ranks = ranks_of(senders, receivers);
    const std::vector<std::size_t> column_ranks = ranks_of(receivers, senders);
    const std::size_t ranks = std::ranges::max(row_ranks) + 1;
    TrafficMatrix matrix(ranks, std::vector<Bytes>(ranks));
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      for (std::size_t column = 0; column < rows_.size(); ++column) {
        matrix[row_ranks[row]][column_ranks[column]] =
            size_in(rows_[row], column, row_ranks[row], column_ranks[column]);
      }
    }
    if (!senders.numbered() && !receivers.numbered() && ends_in_totals(matrix)) {
      lines_.refuse_at(
          rows_.back().line,
          "the last row and column hold the sums of the others; label them Total, or remove them");
    }
    return matrix;
  }

 private:
  struct Row {
    std::size_t line = 0;
    std::string text{};
    std::vector<std::string> fields{};
    /// The empty fields at its end, which `fields` leaves out.
    std::size_t empties = 0;
  };

  [[nodiscard]] static bool is_word(std::string_view field) {
    return !field.empty() && !is_digit(field.front()) && field.find_first_of("#-.") != 0;
  }

  [[nodiscard]] static bool is_rank(std::string_view field) {
    return !field.empty() && field.size() <= 4 && std::ranges::all_of(field, is_digit) &&
           parse_whole(field) <= max_gpus;
  }

  void split_rows() {
    const char delimiter = delimiter_of(rows_.back().text);
    decimals_ = DecimalReader(delimiter);
    std::vector<std::string_view> fields;
    for (Row& row : rows_) {
      if (split_fields(row.text, delimiter, fields) != RowShape::whole) {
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

  void drop_totals() {
    if (const std::vector<std::string>& first = rows_.front().fields;
        rows_.size() > 1 && std::any_of(first.begin() + 1, first.end(), is_total)) {
      take_header();
    }
    // A header may lack its corner, so columns are counted from the right.
    const std::size_t width = rows_.back().fields.size();
    std::vector<std::string>& labels = header_.fields;
    const bool has_labels = labels.size() == width || labels.size() + 1 == width;
    for (std::size_t at = labels.size(); has_labels && at-- > 1;) {
      const auto from_right = static_cast<std::ptrdiff_t>(labels.size() - at);
      if (is_total(labels[at])) {
        labels.erase(labels.end() - from_right);
        for (Row& row : rows_) {
          if (std::ssize(row.fields) > from_right) {
            row.fields.erase(row.fields.end() - from_right);
          }
        }
      }
    }
    std::erase_if(rows_, [](const Row& row) { return is_total(row.fields.front()); });
    if (rows_.empty()) {
      lines_.refuse_at(lines_.line_number(), "the matrix has only totals");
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

  /// Empty if the rows have none.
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

  /// Empty if the last title does not have a word for each column.
  [[nodiscard]] std::vector<std::string> column_labels(bool may_have_corner) const {
    const std::vector<std::string>& words = header_.fields;
    if (words.size() != rows_.size() && (!may_have_corner || words.size() != rows_.size() + 1)) {
      return {};
    }
    return {words.end() - std::ssize(rows_), words.end()};
  }

  [[nodiscard]] AxisLabels labels_on(std::size_t line, const std::vector<std::string>& labels) const {
    return blaming(fmt::format("{}:{}", lines_.name(), line), [&] { return AxisLabels(labels); });
  }

  void check_labels(const AxisLabels& senders, const AxisLabels& receivers) const {
    const bool numbered = senders.numbered() && receivers.numbered();
    for (std::size_t row = 0; row < senders.labels().size(); ++row) {
      const std::string& label = senders.labels()[row];
      if (numbered && std::ranges::count(receivers.ranks(), senders.ranks()[row]) == 0) {
        lines_.refuse_at(rows_[row].line, fmt::format("{} has a row, but no column", quote(label)));
      }
      if (!numbered && std::ranges::count(receivers.labels(), label) > 0 &&
          receivers.labels()[row] != label) {
        lines_.refuse_at(
            rows_[row].line,
            fmt::format("{} is not in the same place among the rows as among the columns", quote(label)));
      }
    }
    if (!numbered &&
        !(std::ranges::is_sorted(senders.ranks()) && std::ranges::is_sorted(receivers.ranks()))) {
      lines_.refuse_at(
          senders.numbered() ? rows_.front().line : header_.line,
          fmt::format("the labels are out of order, and the {} have none to show their own; label them too",
                      senders.numbered() ? "columns" : "rows"));
    }
  }

  [[nodiscard]] std::vector<std::size_t> ranks_of(const AxisLabels& own, const AxisLabels& other) const {
    if (own.numbered() || other.numbered()) {
      return (own.numbered() ? own : other).ranks();
    }
    std::vector<std::size_t> ranks(rows_.size());
    std::iota(ranks.begin(), ranks.end(), std::size_t{0});
    return ranks;
  }

  [[nodiscard]] Bytes size_in(const Row& row, std::size_t column, std::size_t sender, std::size_t receiver) {
    try {
      const std::string& cell = row.fields[column];
      return sender == receiver && cell.empty() ? 0_B : decimals_.size(cell, unit_);
    } catch (const InputError& error) {
      lines_.refuse_at(row.line, fmt::format("to rank {}: {}", receiver, error.what()));
    }
  }

  [[nodiscard]] static bool ends_in_totals(const TrafficMatrix& matrix) {
    const std::size_t last = matrix.size() - 1;
    Bytes all{};
    for (std::size_t rank = 0; rank < last; ++rank) {
      Bytes sent{};
      Bytes received{};
      for (std::size_t other = 0; other < last; ++other) {
        sent += matrix[rank][other];
        received += matrix[other][rank];
      }
      if (matrix[rank][last] != sent || matrix[last][rank] != received) {
        return false;
      }
      all += sent;
    }
    return last > 1 && all > 0_B && matrix[last][last] == all;
  }

  LineReader lines_;
  std::vector<Row> rows_;
  Row header_;
  DecimalReader decimals_;
  /// The bytes that a bare number counts, which a title or the header may give.
  std::uint64_t unit_ = 1;
};

}  // namespace detail

/// `name` stands for the stream in messages.
[[nodiscard]] inline TrafficMatrix read_traffic_matrix(std::istream& stream, const std::string& name) {
  return detail::MatrixReader(stream, name).read();
}

}  // namespace ratsim
