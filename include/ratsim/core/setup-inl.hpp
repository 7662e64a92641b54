#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/core/setting_list.hpp"
#include "ratsim/core/setup.hpp"

namespace ratsim {
RATSIM_INLINE void Setup::check_key(std::string_view key) {
  const std::size_t dot = key.find('.');
  if (key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") != std::string_view::npos || dot == 0 ||
      dot >= key.size() - 1 || dot != key.rfind('.')) {
    throw ConfigError(detail::quote(key),
                      "a part's setting needs a key such as victim.entries: two names in lower case");
  }
  const Config stock;
  detail::for_each_setting(stock, [key](const SettingInfo& info, const auto& /*value*/) {
    if (info.key == key) {
      throw ConfigError(key, "is a stock setting; read it from Setup::config()");
    }
  });
}

RATSIM_INLINE PartSetting::Value Setup::declare(std::string_view key, const PartSetting::Value& usual,
                                                std::string_view meaning) {
  check_key(key);
  auto place = std::ranges::lower_bound(declared_, key, {}, &PartSetting::key);
  if (place == declared_.end() || place->key != key) {
    const auto given = std::ranges::find(config_->parts, key, &PartSetting::key);
    place = declared_.insert(place, {std::string(key), given == config_->parts.end() ? usual : given->value,
                                     std::string(meaning)});
  }
  if (place->value.index() != usual.index()) {
    throw ConfigError(key, "is declared with two different types");
  }
  return place->value;
}

}  // namespace ratsim
