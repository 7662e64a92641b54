#pragma once

#include <string_view>

namespace ratsim {

// CMakeLists.txt reads the version from this line.
inline constexpr std::string_view version = "0.2.0";

}  // namespace ratsim
