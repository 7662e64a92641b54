#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/parse.hpp"

// Each type of setting from text and back. `none` is the word for an empty optional.
namespace ratsim::detail {

[[nodiscard]] constexpr std::array<std::string_view, 3> words_for(Routing /*kind*/) {
  return {"stripe", "hash", "pair"};
}
[[nodiscard]] constexpr std::array<std::string_view, 2> words_for(TlbName /*kind*/) { return {"l1", "l2"}; }
[[nodiscard]] constexpr std::array<std::string_view, 3> words_for(GuideSource /*kind*/) {
  return {"none", "layout", "profile"};
}

[[nodiscard]] constexpr std::array<std::string_view, 3> words_for(Ordering /*kind*/) {
  return {"region", "station", "none"};
}

template <class T>
concept Worded = requires(T value) { words_for(value); };

inline constexpr std::array<std::pair<char, bool Rights::*>, 3> right_letters = {
    {{'r', &Rights::read}, {'w', &Rights::write}, {'a', &Rights::atomic}}};

[[nodiscard]] inline std::string_view word_for_none(std::string_view key) {
  if (key == "pretranslate.lead") {
    return "off";
  }
  return key.ends_with(".ways") ? "full" : "unlimited";
}

inline void read_value(std::string_view text, std::uint32_t& value) { value = parse_as<std::uint32_t>(text); }
inline void read_value(std::string_view text, Bytes& value) { value = text == "0" ? 0_B : parse_size(text); }
inline void read_value(std::string_view text, Duration& value) {
  value = text == "0" ? 0_ns : parse_duration(text);
}
inline void read_value(std::string_view text, BitsPerSecond& value) { value = parse_rate(text); }
inline void read_value(std::string_view text, Hertz& value) { value = parse_frequency(text); }
inline void read_value(std::string_view text, Ratio& value) { value = parse_ratio(text); }
inline void read_value(std::string_view text, Metres& value) {
  value = text == "0" ? 0_m : parse_distance(text);
}
inline void read_value(std::string_view text, std::string& value) { value = lower_case(text); }

inline void read_value(std::string_view text, bool& value) { value = parse_flag(text); }

template <Worded Choice>
void read_value(std::string_view text, Choice& value) {
  const auto words = words_for(value);
  const auto* const found = std::ranges::find(words, lower_case(text));
  if (found == words.end()) {
    throw InputError(fmt::format("{} is not one of {}", quote(text), join(words)));
  }
  value = static_cast<Choice>(found - words.begin());
}

inline void read_value(std::string_view text, Grant& value) {
  const std::vector<std::string_view> parts = split(text, ":");
  if ((parts.size() != 4 && parts.size() != 5) ||
      (parts[2] != "-" && parts[2].find_first_not_of("rwa") != std::string_view::npos)) {
    throw InputError(
        fmt::format("{} is not NPA:SIZE:RIGHTS:SOURCE[:TENANT], such as 0x0:2MiB:rw:all", quote(text)));
  }
  value = {.npa = Npa(parse_whole(parts[0])),
           .bytes = parse_size(parts[1]),
           .source = parts[3] == "all" ? std::nullopt : std::optional(parse_as<GpuId>(parts[3])),
           .tenant = parts.size() == 5 ? parse_as<TenantId>(parts[4]) : TenantId{0}};
  for (const auto& [letter, right] : right_letters) {
    value.rights.*right = parts[2].find(letter) != std::string_view::npos;
  }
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
template <Worded Choice>
[[nodiscard]] std::string value_text(Choice value) {
  return std::string(words_for(value).at(static_cast<std::size_t>(value)));
}
[[nodiscard]] inline std::string value_text(const Grant& value) {
  std::string rights;
  for (const auto& [letter, right] : right_letters) {
    rights.append(value.rights.*right ? 1 : 0, letter);
  }
  return fmt::format("{}:{}:{}:{}{}", to_string(value.npa), to_string(value.bytes),
                     rights.empty() ? "-" : rights, value.source ? std::to_string(*value.source) : "all",
                     value.tenant == 0 ? "" : fmt::format(":{}", value.tenant));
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
