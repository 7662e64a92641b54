#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "ratsim/core/error.hpp"

namespace ratsim {

[[nodiscard]] inline std::ifstream open_input(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    throw InputError(fmt::format("{}: is a folder, not a file", path.string()));
  }
  std::ifstream stream(path, std::ios::binary);
  if (!stream) {
    throw InputError(
        fmt::format("{}: cannot be opened: {}", path.string(), std::generic_category().message(errno)));
  }
  return stream;
}

}  // namespace ratsim
