#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/io/detail/trace/trace_row.hpp"

namespace ratsim::detail {

/// The short cut for a trace's rows as programs write them: one pass over the text, with no splitting. It
/// refuses nothing. Whatever is unusual or wrong it leaves to the general reader.
class TidyRows {
 public:
  /// `hex` must begin with 0x. `scaled` is a decimal number of some unit.
  enum class Kind : std::uint8_t { ignored, whole, hex, scaled, op };

  TidyRows(char delimiter, std::size_t width) : delimiter_(delimiter), cells_(width) {}

  /// The cells that are given no field are passed over.
  void place(std::size_t position, TraceField field, Kind kind, std::uint64_t unit) {
    cells_[position] = {.kind = kind, .field = field, .most = trace_limits[field], .unit = unit};
  }

  /// Reads the line that `text` begins with. Returns its length with its ending, or 0 if it is not tidy.
  /// The text ends at a zero byte, which stops every loop here.
  [[nodiscard]] std::size_t read(const char* text, TraceRow& row) const {
    const char* at = text;
    for (const Cell* cell = cells_.data(); read_cell(*cell, at, row); ++cell, ++at) {
      if (cell == &cells_.back()) {
        at += *at == '\r' ? 1 : 0;
        // As in LineReader, a line is whole once a character follows it.
        return at[0] == '\n' && at[1] != '\0' ? static_cast<std::size_t>(at + 1 - text) : 0;
      }
      if (*at != delimiter_) {
        break;
      }
    }
    return 0;
  }

 private:
  struct Cell {
    Kind kind = Kind::ignored;
    TraceField field{};
    std::uint64_t most = 0;
    std::uint64_t unit = 1;
  };

  static constexpr std::array<std::uint8_t, 256> hex_digits = [] {
    std::array<std::uint8_t, 256> values{};
    values.fill(16);
    for (std::uint8_t digit = 0; digit < 16; ++digit) {
      values[static_cast<unsigned char>("0123456789abcdef"[digit])] = digit;
      values[static_cast<unsigned char>("0123456789ABCDEF"[digit])] = digit;
    }
    return values;
  }();

  [[nodiscard]] bool read_cell(const Cell& cell, const char*& at, TraceRow& row) const {
    while (*at == ' ') {
      ++at;
    }
    std::uint64_t value = 0;
    bool tidy = false;
    if (cell.kind == Kind::whole) {
      tidy = read_whole(at, value);
    } else if (cell.kind == Kind::op) {
      tidy = read_op(at, value);
    } else if (cell.kind == Kind::scaled) {
      tidy = read_scaled(cell, at, value);
    } else if (cell.kind == Kind::hex) {
      tidy = at[0] == '0' && at[1] == 'x' && read_whole(at, value);
    } else {
      return skip_word(at);
    }
    row[cell.field] = value;
    return tidy && value <= cell.most;
  }

  /// Appends digits to `value`. `longest` is few enough that it cannot overflow.
  template <unsigned Base>
  [[nodiscard]] static bool read_digits(const char*& at, std::uint64_t& value, std::ptrdiff_t longest) {
    const auto digit = [&at] {
      const unsigned byte = static_cast<unsigned char>(*at);
      return Base == 10 ? byte - '0' : hex_digits[byte];
    };
    const char* const first = at;
    for (; digit() < Base; ++at) {
      value = value * Base + digit();
    }
    return at != first && at - first <= longest;
  }

  [[nodiscard]] static bool read_whole(const char*& at, std::uint64_t& value) {
    if (at[0] == '0' && at[1] == 'x') {
      at += 2;
      return read_digits<16>(at, value, 16);
    }
    return read_digits<10>(at, value, *at == '0' ? 1 : 19);
  }

  /// Between semicolons a point may mark thousands, which only the general reader can tell.
  [[nodiscard]] bool read_scaled(const Cell& cell, const char*& at, std::uint64_t& value) const {
    if (!read_digits<10>(at, value, 15)) {
      return false;
    }
    std::uint64_t unit = cell.unit;
    if (*at == '.' && delimiter_ != ';') {
      for (++at; is_digit(*at) && unit % 10 == 0 && value <= max_ticks; ++at, unit /= 10) {
        value = value * 10 + static_cast<unsigned>(*at - '0');
      }
    }
    const Wide scaled = Wide{value} * unit;
    value = static_cast<std::uint64_t>(scaled);
    return scaled <= max_ticks && at[-1] != '.';
  }

  [[nodiscard]] static bool read_op(const char*& at, std::uint64_t& op) {
    using enum Op;
    // A name comes before those that it begins with.
    static constexpr std::array<std::pair<std::string_view, Op>, 10> names = {{{"store", store},
                                                                               {"load", load},
                                                                               {"atomic", atomic},
                                                                               {"translate", translate},
                                                                               {"WRITE", store},
                                                                               {"READ", load},
                                                                               {"W", store},
                                                                               {"R", load},
                                                                               {"ST", store},
                                                                               {"LD", load}}};
    for (const auto& [name, meaning] : names) {
      std::size_t same = 0;
      while (same < name.size() && at[same] == name[same]) {
        ++same;
      }
      if (same == name.size()) {
        at += same;
        op = static_cast<std::uint64_t>(meaning);
        return true;
      }
    }
    return false;
  }

  /// It stops at whatever could begin a quote or a comment, and at a word that could be "Total".
  [[nodiscard]] bool skip_word(const char*& at) const {
    const char* const first = at;
    while (static_cast<unsigned char>(*at) > ' ' && *at != delimiter_ && *at != '"' && *at != '#' &&
           *at != '/') {
      ++at;
    }
    return at != first && (at - first < 5 || (*first != 'T' && *first != 't'));
  }

  char delimiter_;
  std::vector<Cell> cells_;
};

}  // namespace ratsim::detail
