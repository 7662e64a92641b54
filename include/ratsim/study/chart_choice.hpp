#pragma once

#include <string>
#include <vector>

namespace ratsim {

/// What a sweep's charts show. What is left empty is chosen from the sweep.
struct ChartChoice {
  /// The varied keys that go along the bottom and that tell the lines apart.
  std::string x{};
  std::string series{};
  /// Numbers of the result, such as `tokens_per_second`.
  std::vector<std::string> y{};
};

}  // namespace ratsim
