#pragma once

#include <string_view>
#include <vector>

#include "ratsim/core/setting_list.hpp"

namespace ratsim {

struct PresetValue {
  std::string_view key;
  std::string_view value;
  Origin origin;
  /// Where it is from, or why it was chosen.
  std::string_view basis;
};

/// A named pod: the `paper` preset with these changes, of which a later one wins.
struct Preset {
  std::string_view name;
  std::string_view meaning;
  std::vector<PresetValue> values{};
};

}  // namespace ratsim
