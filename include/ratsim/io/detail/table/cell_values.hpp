#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/parse.hpp"

// What the cells of a table may hold, and the units that its header may give them.
namespace ratsim::detail {

/// Whether `word` is in a list of words apart by spaces.
[[nodiscard]] inline bool has_word(std::string_view list, std::string_view word) {
  for (std::size_t start = 0; start < list.size();) {
    const std::size_t end = std::min(list.find(' ', start), list.size());
    if (list.substr(start, end - start) == word) {
      return true;
    }
    start = end + 1;
  }
  return false;
}

/// The picoseconds in a unit such as `us` or `seconds`.
[[nodiscard]] inline std::optional<std::uint64_t> time_unit(std::string_view word) {
  constexpr std::array<std::string_view, time_units.size()> spellings = {
      "ps psec picoseconds", "ns nsec nanos nanoseconds", "us \xc2\xb5s \xce\xbcs usec micros microseconds",
      "ms msec millis milliseconds", "s sec secs seconds"};
  for (std::size_t unit = 0; unit < spellings.size(); ++unit) {
    if (has_word(spellings[unit], lower_case(word))) {
      return time_units[unit].scale;
    }
  }
  return std::nullopt;
}

/// The bytes in a unit such as `KiB` or `MB`, which count as in `parse_size`. `Mb` reads as bits, and is
/// none.
[[nodiscard]] inline std::optional<std::uint64_t> size_unit(std::string_view word) {
  constexpr std::array<std::string_view, size_units.size()> spellings = {"b byte bytes", "kib kb", "mib mb",
                                                                         "gib gb", "tib tb"};
  const std::string lower = lower_case(word);
  for (std::size_t unit = 0; unit < spellings.size(); ++unit) {
    if (has_word(spellings[unit], lower) && (word == lower || !word.ends_with('b'))) {
      return size_units[unit].scale;
    }
  }
  return std::nullopt;
}

/// An operation as ratsim, Ramulator, DRAMsim3 or OpenSHMEM names it.
[[nodiscard]] inline std::optional<Op> op_named(std::string_view text) {
  static const std::array<std::vector<std::string_view>, op_names.size()> spellings = {
      split("store write w st wr put p_mem_wr boff", " "),
      split("load read r ld rd get p_mem_rd p_fetch ifetch", " "), split("atomic", " "),
      split("translate", " ")};
  const std::string lower = lower_case(text);
  for (std::size_t op = 0; op < spellings.size(); ++op) {
    if (std::ranges::count(spellings[op], lower) > 0) {
      return static_cast<Op>(op);
    }
  }
  return std::nullopt;
}

[[nodiscard]] inline Op parse_op_cell(std::string_view text) {
  const std::optional<Op> op = op_named(text);
  return op ? *op : parse_op(text);
}

/// A number of any kind, perhaps with a unit of size, or what a program writes for a missing one. It need not
/// be valid: hex without `0x` counts too.
[[nodiscard]] inline bool looks_like_number(std::string_view cell) {
  const std::string lower = lower_case(cell.substr(cell.starts_with('-') ? 1 : 0));
  const std::size_t start = has_hex_prefix(lower) ? 2 : 0;
  if (lower.find_first_not_of("0123456789abcdef.,+", start) == std::string::npos) {
    return std::ranges::any_of(lower, is_digit);
  }
  const std::size_t end = lower.find_first_not_of("0123456789., ");
  return (end > 0 && size_unit(std::string_view(lower).substr(std::min(end, lower.size())))) ||
         has_word("nan n/a null #n/a", lower) || (lower.starts_with('#') && lower.ends_with('!'));
}

/// Whether a row is mostly values, and so is no title and no header.
[[nodiscard]] inline bool looks_like_data(std::string_view row) {
  const bool delimited = row.find_first_of(",;|\t") != std::string_view::npos;
  const std::vector<std::string_view> cells = split(row, delimited ? ",;|\t\"" : " \"");
  const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells, looks_like_number));
  const auto ops = static_cast<std::size_t>(
      std::ranges::count_if(cells, [](std::string_view cell) { return op_named(cell).has_value(); }));
  const bool half_is_enough = std::ranges::any_of(cells, has_hex_prefix) || (delimited && numbers > 1);
  return numbers > 0 && 2 * (numbers + ops) + (half_is_enough ? 1 : 0) > cells.size();
}

/// Reads the numbers of one file that may have a fraction. Between semicolons, a point or a comma may be the
/// decimal mark, and the other one marks thousands. An earlier number may have shown which is which.
class DecimalReader {
 public:
  explicit DecimalReader(char delimiter = ',') : either_mark_(delimiter == ';') {}

  /// In picoseconds, rounded up. It is wide enough for seconds since 1970.
  [[nodiscard]] Wide time(std::string_view cell, std::uint64_t unit) {
    const std::string number = with_point(cell);
    const std::size_t point = std::min(number.find_first_not_of("0123456789"), number.size());
    const bool exponent = number.find_first_of("eE") != std::string::npos;
    const std::size_t whole_digits = exponent ? 0 : point;
    const std::string rest = whole_digits == 0 ? number : "0" + number.substr(whole_digits);
    const std::optional<Scaled> part = scale_decimal(rest, unit);
    if (!part) {
      throw InputError(cell.empty() ? "the value is missing"
                                    : fmt::format("{} is not a number from 0 up, such as 12.5", quote(cell)));
    }
    return Wide{whole_digits == 0 ? 0 : parse_whole(number.substr(0, whole_digits))} * unit +
           part->rounded_up;
  }

  /// A size with a unit of its own, or else a number of `unit`.
  [[nodiscard]] Bytes size(std::string_view cell, std::uint64_t unit) {
    const bool bare = cell.empty() || is_digit(cell.back()) || has_hex_prefix(cell);
    if (bare && (unit == 1 || cell.empty())) {
      return cell.empty() ? Bytes(parse_whole(cell)) : whole_bytes(cell);
    }
    return parse_size(with_point(cell) + (bare ? to_string(Bytes(unit)).substr(1) : ""));
  }

 private:
  /// NumPy writes an exponent too, but after all the digits that a size can have.
  [[nodiscard]] static Bytes whole_bytes(std::string_view cell) {
    const std::size_t mark = cell.find("e+");
    const std::optional<Scaled> full =
        mark != std::string_view::npos && mark > 17 ? scale_decimal(cell, 1) : std::nullopt;
    return Bytes(full && full->exact ? full->rounded_up : parse_whole(cell));
  }

  [[nodiscard]] std::string with_point(std::string_view cell) {
    std::string number(cell);
    const std::size_t at = number.find_first_of(".,");
    if (!either_mark_ || at == std::string::npos) {
      return number;
    }
    const std::size_t decimals =
        std::min(number.find_first_not_of("0123456789", at + 1), number.size()) - at - 1;
    const bool may_be_thousands = decimals == 3 && at >= 1 && at <= 3 && number.front() != '0';
    if (may_be_thousands && mark_ != number[at]) {
      throw InputError(fmt::format(
          "{} is ambiguous, as its {} may mark thousands; leave that out, or write a fourth decimal",
          quote(cell), number[at] == '.' ? "point" : "comma"));
    }
    mark_ = std::exchange(number[at], '.');
    return number;
  }

  bool either_mark_;
  char mark_ = 0;
};

}  // namespace ratsim::detail
