#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ratsim/core/detail/mix.hpp"
#include "ratsim/table/table.hpp"

namespace ratsim {
namespace detail {

template <ReplacementPolicy Replacement>
using KeysOnly = Table<std::monostate, Replacement>;

/// Seeded hits, fills and invalidations. Returns what was evicted.
template <ReplacementPolicy Replacement>
[[nodiscard]] std::vector<PageKey> exercise(KeysOnly<Replacement>& table, std::uint64_t seed) {
  std::vector<PageKey> evicted;
  for (std::uint64_t step = 0; step < 4000; ++step) {
    const std::uint64_t dice = mix(mix(seed) + step);
    const PageKey page(PageNumber((dice >> 8U) % (2 * table.geometry().entries() + 1)));
    if (dice % 16 == 0) {
      table.invalidate(page);
    } else if (table.lookup(page) == nullptr) {
      if (const std::optional<PageKey> gone = table.fill(page)) {
        evicted.push_back(*gone);
      }
    }
  }
  return evicted;
}

/// Empty if it keeps the contract.
template <ReplacementPolicy Replacement>
[[nodiscard]] std::string breach_in(KeysOnly<Replacement>& table, const TableSpec& spec) {
  try {
    const std::vector<PageKey> first = exercise(table, 1);
    KeysOnly<Replacement> copy = table;
    const std::vector<PageKey> second = exercise(table, 2);
    if (KeysOnly<Replacement> fresh(spec); exercise(fresh, 1) != first) {
      return "two tables chose differently for the same accesses; keep no static state, and draw chance from "
             "Geometry::seed";
    }
    return exercise(copy, 2) == second
               ? ""
               : "a copy chose differently from its original; they must share no state";
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace detail

/// Tries a replacement policy at several geometries, odd ones too, and returns how it breaks the contract:
/// its victims exist, they depend only on its own calls, and a copy is independent. Its constructor may
/// refuse some geometries by throwing InputError.
template <ReplacementPolicy Replacement>
[[nodiscard]] std::vector<std::string> check_contract() {
  std::vector<std::string> breaches;
  bool accepted_any = false;
  for (const auto& [sets, ways] : {std::pair{1U, 1U}, {3U, 1U}, {3U, 12U}, {1U, 32U}, {8U, 4U}, {256U, 2U}}) {
    const TableSpec spec{.entries = sets * ways, .ways = ways};
    std::optional<detail::KeysOnly<Replacement>> table;
    try {
      table.emplace(spec);
    } catch (const InputError&) {
      continue;
    }
    accepted_any = true;
    if (const std::string breach = detail::breach_in(*table, spec); !breach.empty()) {
      breaches.push_back(fmt::format("with {} sets of {} ways, {}", sets, ways, breach));
    }
  }
  if (!accepted_any) {
    breaches.emplace_back("it refuses every geometry that was tried");
  }
  return breaches;
}

}  // namespace ratsim
