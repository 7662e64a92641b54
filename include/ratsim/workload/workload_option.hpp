#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "ratsim/core/detail/strings.hpp"

namespace ratsim {

/// Describes one key of `WorkloadSpec::options`.
struct WorkloadOption {
  std::string name;
  /// What a value looks like, such as `N`, or `FILE` if it can name one. Empty if the words are all there is.
  std::string form{};
  std::vector<std::string> words{};
  std::string meaning{};

  [[nodiscard]] bool names_file(const std::string& value) const {
    return form == "FILE" && std::ranges::find(words, detail::lower_case(value)) == words.end();
  }
};

}  // namespace ratsim
