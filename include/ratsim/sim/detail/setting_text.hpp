#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/parse.hpp"

// Each type of setting from text and back. `none` is the word for an empty optional.
namespace ratsim::detail {

inline constexpr std::array<std::string_view, 3> routing_names = {"stripe", "hash", "pair"};

[[nodiscard]] inline std::string_view word_for_none(std::string_view key) {
  return key.ends_with(".ways") ? "full" : "unlimited";
}

inline void read_value(std::string_view text, std::uint32_t& value) { value = parse_as<std::uint32_t>(text); }
inline void read_value(std::string_view text, Bytes& value) { value = text == "0" ? 0_B : parse_size(text); }
inline void read_value(std::string_view text, Duration& value) {
  value = text == "0" ? 0_ns : parse_duration(text);
}
inline void read_value(std::string_view text, BitsPerSecond& value) { value = parse_rate(text); }
inline void read_value(std::string_view text, Hertz& value) { value = parse_frequency(text); }
inline void read_value(std::string_view text, std::string& value) { value = lower_case(text); }

inline void read_value(std::string_view text, bool& value) {
  const std::string word = lower_case(text);
  if (word != "true" && word != "false") {
    throw InputError(fmt::format("{} is neither true nor false", quote(text)));
  }
  value = word == "true";
}

inline void read_value(std::string_view text, Routing& value) {
  const auto* const found = std::ranges::find(routing_names, lower_case(text));
  if (found == routing_names.end()) {
    throw InputError(fmt::format("{} is not one of {}", quote(text), join(routing_names)));
  }
  value = static_cast<Routing>(found - routing_names.begin());
}

inline void read_value(std::string_view text, Mapping& value) {
  const std::vector<std::string_view> parts = split(text, ":");
  if (parts.size() != 3 && parts.size() != 4) {
    throw InputError(fmt::format("{} is not NPA:SPA:SIZE or NPA:SPA:SIZE:TENANT", quote(text)));
  }
  value = {.npa = Npa(parse_whole(parts[0])),
           .spa = Spa(parse_whole(parts[1])),
           .bytes = parse_size(parts[2]),
           .tenant = parts.size() == 4 ? parse_as<TenantId>(parts[3]) : TenantId{0}};
}

template <std::regular T>
void read_value(std::string_view text, std::vector<T>& values) {
  if (text.starts_with('[') && text.ends_with(']')) {
    text = text.substr(1, text.size() - 2);
  }
  std::vector<T> read;
  for (const std::string_view item : split(text, ",\"")) {
    read_value(item, read.emplace_back());
  }
  values = std::move(read);
}

template <std::regular T>
void read_setting(std::string_view /*key*/, std::string_view text, T& value) {
  read_value(text, value);
}

template <std::regular T>
void read_setting(std::string_view key, std::string_view text, std::optional<T>& value) {
  if (lower_case(text) == word_for_none(key)) {
    value.reset();
    return;
  }
  T read{};
  try {
    read_value(text, read);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} (or write {})", error.what(), word_for_none(key)));
  }
  value = read;
}

template <class T>
concept HasUnit = requires(const T& value) { ratsim::to_string(value); };

template <HasUnit T>
[[nodiscard]] std::string value_text(const T& value) {
  return ratsim::to_string(value);
}
[[nodiscard]] inline std::string value_text(std::uint32_t value) { return std::to_string(value); }
[[nodiscard]] inline std::string value_text(bool value) { return value ? "true" : "false"; }
[[nodiscard]] inline std::string value_text(const std::string& value) { return value; }
[[nodiscard]] inline std::string value_text(Routing value) {
  return std::string(routing_names.at(static_cast<std::size_t>(value)));
}
[[nodiscard]] inline std::string value_text(const Mapping& value) {
  return fmt::format("{}:{}:{}{}", to_string(value.npa), to_string(value.spa), to_string(value.bytes),
                     value.tenant == 0 ? "" : fmt::format(":{}", value.tenant));
}

template <std::regular T>
[[nodiscard]] std::string value_text(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) {
    text.append(text.empty() ? "" : ",").append(value_text(value));
  }
  return fmt::format("[{}]", text);
}

template <std::regular T>
[[nodiscard]] std::string setting_text(std::string_view /*key*/, const T& value) {
  return value_text(value);
}

template <std::regular T>
[[nodiscard]] std::string setting_text(std::string_view key, const std::optional<T>& value) {
  return value ? value_text(*value) : std::string(word_for_none(key));
}

}  // namespace ratsim::detail
