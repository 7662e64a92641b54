#pragma once

#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/report/text_table.hpp"

namespace ratsim {

/// The table as an object of columns, with numbers for its quantities: sizes in bytes, times in nanoseconds,
/// rates in bits a second, clocks in hertz and distances in metres. `unlimited` is infinite, and an empty
/// cell is null. A row's cycles are of its `mmu.clock`, or else of `clock`.
[[nodiscard]] RATSIM_INLINE Json to_numbers(const TextTable& table, Hertz clock);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/report/number_table-inl.hpp"
#endif
