#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/setting_list.hpp"
#include "ratsim/sim/preset.hpp"

namespace ratsim {

[[nodiscard]] RATSIM_INLINE std::vector<Preset> all_presets();

[[nodiscard]] RATSIM_INLINE Config preset(const Preset& described);

[[nodiscard]] RATSIM_INLINE Config preset(std::string_view name);

[[nodiscard]] constexpr std::string_view to_string(Origin origin) {
  constexpr std::array<std::string_view, 6> names = {"paper",   "UALink", "assumed",
                                                     "sourced", "fitted", "changed"};
  return names.at(static_cast<std::size_t>(origin));
}

/// The first of the presets that differ from `config` in the fewest settings.
[[nodiscard]] RATSIM_INLINE Preset nearest_preset(const Config& config);

/// One setting's value, and where it comes from.
struct SourcedSetting {
  SettingInfo info;
  std::string value;
  Origin origin;
  std::string_view basis{};
};

/// A value that `base` does not have is `changed`. What other presets keep from the paper's is `assumed`.
[[nodiscard]] RATSIM_INLINE std::vector<SourcedSetting> sources_of(const Config& config, const Preset& base);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/sim/presets-inl.hpp"
#endif
