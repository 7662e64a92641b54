#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include "ratsim/core/detail/strings.hpp"

namespace ratsim::detail {

/// A row that begins with a spreadsheet's error is damaged data, and must not vanish as a comment. Errors
/// such as `#REF!` and `#NAME?` have their own words in each language, and a narrow column shows `####`.
[[nodiscard]] inline bool is_comment(std::string_view row) {
  if (!row.starts_with('#')) {
    return row.starts_with("//");
  }
  const std::string_view first = row.substr(0, row.find_first_of(",;|\t "));
  const bool error = first.size() > 3 && (first.ends_with('!') || first.ends_with('?')) &&
                     std::ranges::none_of(first, [](char c) { return c >= 'a' && c <= 'z'; });
  const std::string_view rest = row.substr(first.size());
  const bool too_narrow = first.size() > 2 && first.find_first_not_of('#') == std::string_view::npos &&
                          rest.size() > 1 && rest[0] != ' ' && is_digit(rest[1]);
  return !error && !too_narrow && first != "#N/A" && first != "#NV";
}

/// A comment without its mark.
[[nodiscard]] inline std::string_view comment_body(std::string_view comment) {
  return comment.substr(comment.starts_with('#') ? 1 : 2);
}

/// Calls `refuse` for a comment such as `# ratsim trace 2` that names another version of this format.
template <std::invocable<std::string_view> Refuse>
void check_format_version(std::string_view comment, std::string_view format, std::uint64_t version,
                          Refuse&& refuse) {
  const std::vector<std::string_view> words = split(comment.substr(0, 100), "# \t,;");
  if (words.size() == 3 && words[0] == "ratsim" && words[1] == format &&
      std::ranges::all_of(words[2], is_digit) && words[2] != std::to_string(version)) {
    refuse(fmt::format("this is version {} of the {} format, and this ratsim reads version {}", words[2],
                       format, version));
  }
}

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
