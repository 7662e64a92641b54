#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <locale>
#include <sstream>

#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/io/detail/table/delimited_reader.hpp"

namespace ratsim::detail {

/// A measured time or rate, which is above zero.
[[nodiscard]] inline double parse_measured(std::string_view text) {
  double value = 0;
  // libc++ has no `from_chars` for a double before version 20.
  std::istringstream stream{std::string(text)};
  stream.imbue(std::locale::classic());
  if (!(stream >> value) || !stream.eof() || !std::isnormal(value) || value < 1e-9 || value > 1e12) {
    throw InputError(fmt::format("{} is not a number above zero", quote(text)));
  }
  return value;
}

[[nodiscard]] inline Picoseconds microseconds(double count) {
  return later(1_ps, Picoseconds(std::llround(std::min(count, 1e12) * 1e6)));
}

/// A published table, whose columns are all needed and are asked for by name.
class RecordReader {
 public:
  RecordReader(std::istream& stream, const std::string& name, std::initializer_list<Column> columns)
      : columns_(columns), table_(stream, name, {"measurements", 1, columns_, columns_.size()}) {}
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;

  bool next() { return table_.next(); }

  [[nodiscard]] std::string_view text(std::string_view column) const { return table_.text(place_of(column)); }
  template <std::invocable<std::string_view> Parse>
  [[nodiscard]] auto field(std::string_view column, Parse parse) const {
    return table_.field(place_of(column), parse);
  }
  [[nodiscard]] double real(std::string_view column) const { return field(column, parse_measured); }
  [[nodiscard]] Bytes bytes(std::string_view column) const {
    return field(column,
                 [](std::string_view cell) { return Bytes(parse_whole(cell, std::uint64_t{1} << 48U)); });
  }
  [[nodiscard]] GpuId gpus(std::string_view column) const {
    return field(column, [](std::string_view cell) { return checked_gpus(parse_as<GpuId>(cell)); });
  }

 private:
  [[nodiscard]] std::size_t place_of(std::string_view column) const {
    return static_cast<std::size_t>(std::ranges::find(columns_, column, &Column::name) - columns_.begin());
  }

  std::vector<Column> columns_;
  DelimitedReader table_;
};

}  // namespace ratsim::detail
