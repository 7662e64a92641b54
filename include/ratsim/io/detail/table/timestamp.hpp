#pragma once

#include <fmt/format.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/numbers.hpp"

namespace ratsim::detail {

/// `YYYY-MM-DD hh:mm:ss.fffffff`, in UTC if a zone is given, as picoseconds from the year 0.
[[nodiscard]] inline Wide parse_timestamp(std::string_view given) {
  using namespace std::chrono;
  const auto refuse = [&] {
    throw InputError(fmt::format("{} is not a time such as 2023-11-16 18:17:03.97996", quote(given)));
  };
  std::string_view text = given;
  text.remove_suffix(text.ends_with("+00:00") ? 6 : static_cast<std::size_t>(text.ends_with('Z')));
  const std::vector<std::string_view> parts = split(text, "-/ T:");
  if (parts.size() != 6 || parts[0].size() != 4 ||
      text.find_first_not_of("0123456789-/ T:.") != std::string_view::npos) {
    refuse();
  }
  const auto number = [&](std::size_t part, std::uint64_t most) {
    return static_cast<unsigned>(parse_whole(parts[part], most));
  };
  const year_month_day date(year(static_cast<int>(number(0, 9999))), month(number(1, 12)),
                            day(number(2, 31)));
  const std::optional<Scaled> seconds = scale_decimal(parts[5], picoseconds_per_second);
  if (!date.ok() || !seconds || seconds->rounded_up >= 61 * picoseconds_per_second) {
    refuse();
  }
  const auto days = static_cast<std::uint64_t>((sys_days(date) - sys_days(year(0) / 1 / 1)).count());
  return Wide{(days * 24 + number(3, 23)) * 60 + number(4, 59)} * 60 * picoseconds_per_second +
         seconds->rounded_up;
}

}  // namespace ratsim::detail
