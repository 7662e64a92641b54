#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <numeric>
#include <string>
#include <vector>

#include "ratsim/core/parse.hpp"
#include "ratsim/io/detail/table/matrix_labels.hpp"
#include "ratsim/io/detail/table/matrix_table.hpp"
#include "ratsim/io/traffic_matrix.hpp"
#include "ratsim/workload/alltoallv.hpp"

namespace ratsim {
namespace detail {

/// Puts each size of a matrix's text where its labels say.
class MatrixReader {
 public:
  MatrixReader(std::istream& stream, const std::string& name)
      : table_(stream, name), decimals_(table_.delimiter()) {}

  [[nodiscard]] TrafficMatrix read() {
    const AxisLabels senders = labels_on(table_.rows().front().line, table_.row_labels());
    const AxisLabels receivers = labels_on(table_.header_line(), table_.column_labels());
    check_labels(senders, receivers);
    const std::vector<std::size_t> row_ranks = ranks_of(senders, receivers);
    const std::vector<std::size_t> column_ranks = ranks_of(receivers, senders);
    const std::size_t ranks = std::ranges::max(row_ranks) + 1;
    TrafficMatrix matrix(ranks, std::vector<Bytes>(ranks));
    for (std::size_t row = 0; row < table_.rows().size(); ++row) {
      for (std::size_t column = 0; column < table_.rows().size(); ++column) {
        matrix[row_ranks[row]][column_ranks[column]] =
            size_in(table_.rows()[row], column, row_ranks[row], column_ranks[column]);
      }
    }
    if (!senders.numbered() && !receivers.numbered() && ends_in_totals(matrix)) {
      table_.refuse_at(
          table_.rows().back().line,
          "the last row and column hold the sums of the others; label them Total, or remove them");
    }
    return matrix;
  }

 private:
  [[nodiscard]] AxisLabels labels_on(std::size_t line, const std::vector<std::string>& labels) const {
    try {
      return AxisLabels(labels);
    } catch (const InputError& error) {
      table_.refuse_at(line, error.what());
    }
  }

  void check_labels(const AxisLabels& senders, const AxisLabels& receivers) const {
    const bool numbered = senders.numbered() && receivers.numbered();
    for (std::size_t row = 0; row < senders.labels().size(); ++row) {
      const std::string& label = senders.labels()[row];
      if (numbered && std::ranges::count(receivers.ranks(), senders.ranks()[row]) == 0) {
        table_.refuse_at(table_.rows()[row].line, fmt::format("{} has a row, but no column", quote(label)));
      }
      if (!numbered && std::ranges::count(receivers.labels(), label) > 0 &&
          receivers.labels()[row] != label) {
        table_.refuse_at(
            table_.rows()[row].line,
            fmt::format("{} is not in the same place among the rows as among the columns", quote(label)));
      }
    }
    if (!numbered &&
        !(std::ranges::is_sorted(senders.ranks()) && std::ranges::is_sorted(receivers.ranks()))) {
      table_.refuse_at(
          senders.numbered() ? table_.rows().front().line : table_.header_line(),
          fmt::format("the labels are out of order, and the {} have none to show their own; label them too",
                      senders.numbered() ? "columns" : "rows"));
    }
  }

  [[nodiscard]] std::vector<std::size_t> ranks_of(const AxisLabels& own, const AxisLabels& other) const {
    if (own.numbered() || other.numbered()) {
      return (own.numbered() ? own : other).ranks();
    }
    std::vector<std::size_t> ranks(table_.rows().size());
    std::iota(ranks.begin(), ranks.end(), std::size_t{0});
    return ranks;
  }

  [[nodiscard]] Bytes size_in(const MatrixTable::Row& row, std::size_t column, std::size_t sender,
                              std::size_t receiver) {
    try {
      const std::string& cell = row.fields[column];
      return sender == receiver && cell.empty() ? 0_B : decimals_.size(cell, table_.unit());
    } catch (const InputError& error) {
      table_.refuse_at(row.line, fmt::format("to rank {}: {}", receiver, error.what()));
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

  MatrixTable table_;
  DecimalReader decimals_;
};

}  // namespace detail

RATSIM_INLINE TrafficMatrix read_traffic_matrix(std::istream& stream, const std::string& name) {
  return detail::MatrixReader(stream, name).read();
}

}  // namespace ratsim
