#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/setting_list.hpp"

// Settings by name, as the command line and files give them.
namespace ratsim {

[[nodiscard]] RATSIM_INLINE std::vector<SettingInfo> all_settings();
/// With those of its parts. The result refers to `config`.
[[nodiscard]] RATSIM_INLINE std::vector<SettingInfo> all_settings(const Config& config);

[[nodiscard]] RATSIM_INLINE bool is_setting_key(std::string_view key);

/// Sets one value from text, such as `set(config, "l1.latency", "40ns")`. Whether it suits the other
/// settings is checked when they are used, or by `validate`.
RATSIM_INLINE void set(Config& config, std::string_view key, std::string_view text);

/// Of `key=value`.
[[nodiscard]] RATSIM_INLINE std::string_view key_of(std::string_view assignment);

/// `set` from `key=value`.
RATSIM_INLINE void set(Config& config, std::string_view assignment);

/// One value as text that `set` reads back.
[[nodiscard]] RATSIM_INLINE std::string get(const Config& config, std::string_view key);

namespace detail {

/// Of the stock settings.
[[nodiscard]] RATSIM_INLINE std::vector<SettingInfo> differences(const Config& a, const Config& b);

}  // namespace detail
}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/core/settings-inl.hpp"
#endif
