#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/io/astra_network.hpp"

namespace ratsim {

/// The ways in which a user gives settings. Each wins over those above it.
struct SettingsSources {
  std::optional<std::string> preset{};
  std::optional<NetworkFile> network{};
  std::optional<std::string> file{};
  /// Each is `key=value`.
  std::vector<std::string> assignments{};
};

/// `config` with what the sources say, unchecked. A message calls its source `preset` or `set`, after
/// `prefix`.
[[nodiscard]] RATSIM_INLINE Config apply_sources(const SettingsSources& sources, Config config = {},
                                                 std::string_view prefix = "");

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/settings_sources-inl.hpp"
#endif
