#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/io/column_list.hpp"

namespace ratsim {

RATSIM_INLINE std::vector<std::string> parse_column_list(std::string_view text) {
  const std::vector<std::string_view> names = detail::split(text, "[],");
  if (names.empty() || std::ssize(names) != std::ranges::count(text, ',') + 1) {
    throw InputError(
        fmt::format("{} is not a list of columns such as npa,{},cycle", detail::quote(text), skipped_column));
  }
  return {names.begin(), names.end()};
}

}  // namespace ratsim
