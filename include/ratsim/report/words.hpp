#pragma once

#include <string>
#include <string_view>

#include "ratsim/core/linkage.hpp"

namespace ratsim::detail {

/// A key or a field as a label: `l2.entries` is "L2 entries", and `added_ns` is "added time (ns)".
[[nodiscard]] RATSIM_INLINE std::string in_words(std::string_view key);

[[nodiscard]] RATSIM_INLINE std::string capitalised(std::string text);

}  // namespace ratsim::detail

#ifndef RATSIM_COMPILED
#include "ratsim/report/words-inl.hpp"
#endif
