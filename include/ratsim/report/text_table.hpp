#pragma once

#include <string>
#include <vector>

#include "ratsim/core/linkage.hpp"

namespace ratsim {

/// Rows of text under named columns.
struct TextTable {
  std::vector<std::string> columns{};
  std::vector<std::vector<std::string>> rows{};
};

[[nodiscard]] RATSIM_INLINE std::string to_csv(const TextTable& table);

/// In aligned columns, for a terminal.
[[nodiscard]] RATSIM_INLINE std::string to_text(const TextTable& table);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/report/text_table-inl.hpp"
#endif
