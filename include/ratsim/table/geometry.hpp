#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/error.hpp"

namespace ratsim {

/// What a table is asked to be.
struct TableSpec {
  std::uint32_t entries = 0;
  std::optional<std::uint32_t> ways = fully_associative;
  /// Read by `NamedReplacement`; a table whose policy is fixed by its type has no choice to make.
  std::string policy = "lru";
  /// The group of settings that errors name, such as `l2`.
  std::string name = "table";
  /// Read by `NamedIndex`.
  std::string index = "modulo";
  std::uint32_t seed = 1;
  /// These two only count towards its cost.
  std::uint32_t ports = 1;
  std::uint32_t banks = 1;
};

/// What a policy is told about its table.
struct Geometry {
  std::uint32_t sets = 1;
  std::uint32_t ways = 1;
  /// For a policy that needs chance.
  std::uint32_t seed = 1;

  [[nodiscard]] constexpr std::uint64_t entries() const { return std::uint64_t{sets} * ways; }
};

/// Any whole number of sets is modelled as asked; nothing is rounded.
[[nodiscard]] inline Geometry geometry_of(const TableSpec& spec) {
  const std::uint32_t entries = detail::checked_count(spec.name + ".entries", spec.entries);
  const std::uint32_t ways = detail::checked_count(spec.name + ".ways", spec.ways.value_or(entries));
  if (entries % ways != 0) {
    throw ConfigError(spec.name + ".ways",
                      fmt::format("{} ways do not divide {}.entries, which is {}", ways, spec.name, entries));
  }
  return {.sets = entries / ways, .ways = ways, .seed = spec.seed};
}

}  // namespace ratsim
