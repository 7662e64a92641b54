#pragma once

#include <span>
#include <string>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"

// What a user should know about a combination of settings.
namespace ratsim {

/// A sentence for each changed setting that can affect a time in none of these, as what it tunes is off; and
/// one if credits hold the links back. Each must be valid.
[[nodiscard]] RATSIM_INLINE std::vector<std::string> notes_on(std::span<const Config> configs);

[[nodiscard]] RATSIM_INLINE std::vector<std::string> notes_on(const Config& config);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/sim/setting_notes-inl.hpp"
#endif
