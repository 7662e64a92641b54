#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/strings.hpp"

namespace ratsim::detail {

/// Where the quoted field at the start of `text` closes, or `npos`. Two quotes in a row stand for one.
[[nodiscard]] inline std::size_t closing_quote(std::string_view text) {
  std::size_t close = text.find('"', 1);
  while (close != std::string_view::npos && text.substr(close).starts_with("\"\"")) {
    close = text.find('"', close + 2);
  }
  return close;
}

enum class RowShape : std::uint8_t { whole, open_quote, text_after_quote };

/// Splits a row into trimmed fields. A space as the delimiter means any run of blanks.
[[nodiscard]] inline RowShape split_fields(std::string_view row, char delimiter,
                                           std::vector<std::string_view>& fields) {
  const auto delimits = [&](char c) { return delimiter == ' ' ? is_blank(c) : c == delimiter; };
  fields.clear();
  while (true) {
    while (!row.empty() && is_blank(row.front()) && (delimiter == ' ' || row.front() != delimiter)) {
      row.remove_prefix(1);
    }
    if (delimiter == ' ' && row.empty()) {
      return RowShape::whole;
    }
    const bool quoted = row.starts_with('"');
    const std::size_t close = quoted ? closing_quote(row) : 0;
    if (close == std::string_view::npos) {
      return RowShape::open_quote;
    }
    const auto end =
        static_cast<std::size_t>(std::ranges::find_if(row.substr(close), delimits) - row.begin());
    if (quoted && !trim(row.substr(close + 1, end - close - 1)).empty()) {
      return RowShape::text_after_quote;
    }
    fields.push_back(trim(quoted ? row.substr(1, close - 1) : row.substr(0, end)));
    if (end == row.size()) {
      return RowShape::whole;
    }
    row.remove_prefix(end + 1);
  }
}

}  // namespace ratsim::detail
