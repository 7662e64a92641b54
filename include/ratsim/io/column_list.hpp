#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/linkage.hpp"

namespace ratsim {

/// The name of a column that is not to be read.
inline constexpr std::string_view skipped_column = "skip";

inline constexpr std::string_view columns_help =
    "the columns of a table that has no header, such as npa,skip,cycle";

/// A list such as `npa,op,cycle`. A sweep puts it in brackets.
[[nodiscard]] RATSIM_INLINE std::vector<std::string> parse_column_list(std::string_view text);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/column_list-inl.hpp"
#endif
