#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/report/text_table.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline bool is_negative_number(std::string_view text) {
  const std::size_t exponent = std::min(text.find("e-"), text.find("e+"));
  const auto digits = [](std::string_view part) {
    return !part.empty() && part.find_first_not_of("0123456789.") == std::string_view::npos;
  };
  return text.starts_with('-') && digits(text.substr(1, exponent - 1)) &&
         (exponent == std::string_view::npos || digits(text.substr(exponent + 2)));
}

/// An apostrophe keeps a spreadsheet from running a name as a formula.
[[nodiscard]] inline std::string csv_cell(std::string_view text) {
  const bool formula = trim(text).find_first_of("=+-@") == 0 && !is_negative_number(text);
  const bool quoted = text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  std::string cell = std::string(quoted ? "\"" : "") + (formula ? "'" : "");
  for (const char c : valid_utf8(text)) {
    cell.append(c == '"' ? 2 : 1, c);
  }
  return cell + (quoted ? "\"" : "");
}

}  // namespace detail

RATSIM_INLINE std::string to_csv(const TextTable& table) {
  std::string text;
  const auto append = [&text](const std::vector<std::string>& row) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text.append(column == 0 ? "" : ",").append(detail::csv_cell(row[column]));
    }
    text += '\n';
  };
  append(table.columns);
  std::ranges::for_each(table.rows, append);
  return text;
}

RATSIM_INLINE std::string to_text(const TextTable& table) {
  std::vector<std::size_t> widths;
  const auto measure = [&widths](const std::vector<std::string>& row) {
    widths.resize(std::max(widths.size(), row.size()));
    // The last cell of a row needs no padding, and may be a long message.
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  };
  measure(table.columns);
  std::ranges::for_each(table.rows, measure);
  std::string text;
  const auto append = [&](const std::vector<std::string>& row) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += detail::printable(row[column]);
      text.append(column + 1 < row.size() ? widths[column] + 2 - row[column].size() : 0, ' ');
    }
    text += '\n';
  };
  append(table.columns);
  std::ranges::for_each(table.rows, append);
  return text;
}

}  // namespace ratsim
