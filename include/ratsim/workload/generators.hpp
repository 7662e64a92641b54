#pragma once

#include <string_view>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/generator.hpp"

namespace ratsim {

/// Before a generator's name, it tells that from a file of the same name.
inline constexpr std::string_view generator_prefix = "generator:";

[[nodiscard]] RATSIM_INLINE std::vector<Generator> all_generators();

[[nodiscard]] RATSIM_INLINE std::vector<std::string_view> generator_names();

[[nodiscard]] RATSIM_INLINE std::string_view without_generator_prefix(std::string_view name);

[[nodiscard]] RATSIM_INLINE bool is_generator(std::string_view name);

/// False for a name that is no generator's.
[[nodiscard]] RATSIM_INLINE bool always_redraws(std::string_view name);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/generators-inl.hpp"
#endif
