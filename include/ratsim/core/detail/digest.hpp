#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "ratsim/core/detail/mix.hpp"

namespace ratsim::detail {

/// 128 bits that stand for a sequence of numbers. It tells inputs apart, and is no defence against forgery.
/// Sweep folders store these, so the arithmetic must stay as it is.
class Digest {
 public:
  explicit Digest(std::string_view text = "") {
    for (const char c : text) {
      add({static_cast<unsigned char>(c)});
    }
  }

  void add(std::initializer_list<std::uint64_t> words) {
    for (const std::uint64_t word : words) {
      low_ = mix(low_ ^ word);
      high_ = mix(high_ + low_ + word);
    }
  }

  [[nodiscard]] std::string text() const { return fmt::format("{:016x}{:016x}", high_, low_); }

 private:
  std::uint64_t low_ = 0;
  std::uint64_t high_ = 0;
};

}  // namespace ratsim::detail
