#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/clock.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/report/number_table.hpp"

namespace ratsim {
namespace detail {

/// Null if it is not a number with a unit.
[[nodiscard]] inline Json quantity_in(std::string_view text, Hertz clock) {
  const std::string unit = lower_case(text.substr(text.find_last_of("0123456789") + 1));
  try {
    if (unit.ends_with("/s") || unit.ends_with("bps")) {
      return parse_rate(text).count();
    }
    if (unit.ends_with("hz")) {
      return parse_frequency(text).count();
    }
    if (unit.ends_with('s') || unit.ends_with("cycle")) {
      return to_nanoseconds(Clock(clock).time(parse_duration(text)));
    }
    if (text.ends_with('m')) {
      return parse_distance(text).count();
    }
    return unit.empty() || unit == "%" ? Json(parse_ratio(text).value()) : Json(parse_size(text).count());
  } catch (const InputError&) {
    return {};
  }
}

[[nodiscard]] inline Json cell_value(const std::string& text, Hertz clock) {
  if (text.empty() || text == "null") {
    return {};
  }
  if (text == "unlimited") {
    return std::numeric_limits<double>::infinity();
  }
  if (Json plain = Json::parse(text, nullptr, false); plain.is_number() || plain.is_boolean()) {
    return plain;
  }
  const Json quantity = is_digit(text.front()) ? quantity_in(text, clock) : Json();
  return quantity.is_null() ? Json(text) : quantity;
}

}  // namespace detail

RATSIM_INLINE Json to_numbers(const TextTable& table, Hertz clock) {
  const auto clock_column =
      static_cast<std::size_t>(std::ranges::find(table.columns, "mmu.clock") - table.columns.begin());
  Json columns = Json::object();
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    const std::string& name = table.columns[at];
    Json& column = columns[name] = Json::array();
    for (const std::vector<std::string>& row : table.rows) {
      const std::string cell = at < row.size() ? row[at] : "";
      // A file may well be called `1MiB`.
      const bool is_text = name == "workload" || name == "error";
      const bool needs_clock = clock_column < row.size() && cell.find("cycle") != std::string::npos;
      column.push_back(
          is_text ? Json(cell)
                  : detail::cell_value(cell, needs_clock ? parse_frequency(row[clock_column]) : clock));
    }
  }
  return columns;
}

}  // namespace ratsim
