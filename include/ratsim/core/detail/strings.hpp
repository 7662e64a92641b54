#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/linkage.hpp"

namespace ratsim::detail {

[[nodiscard]] constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

[[nodiscard]] constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

/// ASCII only, so that the host's locale changes nothing.
[[nodiscard]] RATSIM_INLINE std::string lower_case(std::string_view text);

/// The non-empty pieces between any of `separators`.
[[nodiscard]] RATSIM_INLINE std::vector<std::string_view> split(std::string_view text,
                                                                std::string_view separators);

/// The length of the character that `text` begins with; 0 if that is not well-formed UTF-8.
[[nodiscard]] RATSIM_INLINE std::size_t utf8_length(std::string_view text);

/// With `?` for each byte that is not UTF-8. A file's name can be any bytes, but JSON and SVG cannot.
[[nodiscard]] RATSIM_INLINE std::string valid_utf8(std::string_view text);

/// The same, and with `?` for each control character.
[[nodiscard]] RATSIM_INLINE std::string printable(std::string_view text);

/// A user's text for a message: in quotes, short and printable.
[[nodiscard]] RATSIM_INLINE std::string quote(std::string_view text);

template <class Range>
concept Names = std::ranges::forward_range<Range> &&
                std::convertible_to<std::ranges::range_reference_t<Range>, std::string_view>;

template <Names Range>
[[nodiscard]] std::string join(const Range& names, std::string_view separator = ", ") {
  std::string result;
  for (const std::string_view name : names) {
    result.append(result.empty() ? "" : separator).append(name);
  }
  return result;
}

[[nodiscard]] RATSIM_INLINE std::size_t edit_distance(std::string_view a, std::string_view b);

/// The first of `names` that is closest to a misspelt word.
template <Names Range>
[[nodiscard]] std::string nearest(std::string_view word, const Range& names) {
  const std::string wanted = lower_case(word.substr(0, 100));
  return std::string(*std::ranges::min_element(
      names, {}, [&](std::string_view name) { return edit_distance(wanted, name); }));
}

}  // namespace ratsim::detail

#ifndef RATSIM_COMPILED
#include "ratsim/core/detail/strings-inl.hpp"
#endif
