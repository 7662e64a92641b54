#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/storage.hpp"

namespace ratsim {

/// What a part of the MMU is built from. A part declares a setting of its own by reading it here.
class Setup {
 public:
  /// It refers to `config`.
  explicit Setup(const Config& config) : config_(&config) {}

  [[nodiscard]] const Config& config() const { return *config_; }

  // Each declares `key`, which has the form `group.name`, and returns its value: `usual`, unless it has been
  // set. A value outside the range is refused with a ConfigError that names the key.

  /// From 1 to 2^24.
  std::uint32_t count(std::string_view key, std::uint32_t usual, std::string_view meaning) {
    return detail::checked_count(key, number(key, usual, meaning));
  }
  /// From 0 up.
  std::uint32_t number(std::string_view key, std::uint32_t usual, std::string_view meaning) {
    return std::get<std::uint32_t>(declare(key, usual, meaning));
  }
  /// Up to a second, rounded up to whole cycles.
  Cycles latency(std::string_view key, Duration usual, std::string_view meaning) {
    return cycles(key, std::get<Duration>(declare(key, usual, meaning)));
  }
  Bytes size(std::string_view key, Bytes usual, std::string_view meaning) {
    return std::get<Bytes>(declare(key, usual, meaning));
  }
  Ratio ratio(std::string_view key, Ratio usual, std::string_view meaning) {
    return std::get<Ratio>(declare(key, usual, meaning));
  }
  bool flag(std::string_view key, bool usual, std::string_view meaning) {
    return std::get<bool>(declare(key, usual, meaning));
  }
  /// In lower case.
  std::string word(std::string_view key, std::string usual, std::string_view meaning) {
    return std::get<std::string>(declare(key, std::move(usual), meaning));
  }

  /// A latency of `config()` in whole cycles. `key` is for the message if it is out of range.
  [[nodiscard]] Cycles cycles(std::string_view key, const Duration& duration) const {
    return detail::checked_cycles(key, duration, detail::checked_clock(*config_));
  }

  /// The same for one that must be a cycle or more.
  [[nodiscard]] Cycles nonzero_cycles(std::string_view key, const Duration& duration) const {
    return detail::checked_nonzero_cycles(key, duration, detail::checked_clock(*config_));
  }

  /// States what the part is made of, for its cost. A part at each station or each L1 states one copy.
  void add_storage(StorageArray array) {
    array.copies *= copies_;
    storage_.push_back(std::move(array));
  }
  /// The parts that are built from now on exist this many times.
  void count_copies(std::uint32_t copies) { copies_ = copies; }
  [[nodiscard]] const std::vector<StorageArray>& storage() const { return storage_; }

  /// In order of key.
  [[nodiscard]] const std::vector<PartSetting>& declared() const { return declared_; }

  /// Throws ConfigError unless a part may declare it.
  RATSIM_INLINE static void check_key(std::string_view key);

 private:
  RATSIM_INLINE PartSetting::Value declare(std::string_view key, const PartSetting::Value& usual,
                                           std::string_view meaning);

  const Config* config_;
  std::vector<PartSetting> declared_;
  std::vector<StorageArray> storage_;
  std::uint32_t copies_ = 1;
};

/// A part takes these arguments, and after them a `Setup&` if it wants one.
template <class T, class... Arguments>
concept BuiltFrom = std::constructible_from<T, const Arguments&..., Setup&> ||
                    std::constructible_from<T, const Arguments&...>;

template <std::movable Part, std::copyable... Arguments>
  requires BuiltFrom<Part, Arguments...>
[[nodiscard]] Part make_part(Setup& setup, const Arguments&... arguments) {
  if constexpr (std::constructible_from<Part, const Arguments&..., Setup&>) {
    return Part(arguments..., setup);
  } else {
    return Part(arguments...);
  }
}

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/core/setup-inl.hpp"
#endif
