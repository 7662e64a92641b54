#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "ratsim/core/address.hpp"
#include "ratsim/core/clock.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/numbers.hpp"
#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/core/ratio.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim {
namespace detail {

inline constexpr std::array<Unit, 4> frequency_units = {
    {{"Hz", 1}, {"kHz", 1'000}, {"MHz", 1'000'000}, {"GHz", 1'000'000'000}}};

inline constexpr std::array<Unit, 5> rate_units = {
    {{"b/s", 1}, {"kb/s", 1'000}, {"Mb/s", 1'000'000}, {"Gb/s", 1'000'000'000}, {"Tb/s", 1'000'000'000'000}}};

inline constexpr std::array<Unit, 2> distance_units = {{{"m", 1}, {"km", 1'000}}};

}  // namespace detail

RATSIM_INLINE Bytes parse_size(std::string_view text) {
  const detail::Measure measure(text, "a size such as 256B or 2MiB");
  const std::string unit = detail::lower_case(measure.unit());
  if (measure.unit().ends_with('b') && measure.unit() != unit) {
    throw InputError(fmt::format("{} reads as bits; write B for bytes", detail::quote(text)));
  }
  for (const detail::Unit& candidate : detail::size_units) {
    const std::string name = detail::lower_case(candidate.name);
    const std::string prefix = name.substr(0, 1);
    if (unit == name || (name != "b" && (unit == prefix || unit == prefix + "b" || unit == prefix + "i"))) {
      return Bytes(measure.times(candidate, "bytes"));
    }
  }
  measure.refuse_unit();
}

RATSIM_INLINE Bytes parse_byte_count(std::string_view text) {
  const std::string_view trimmed = detail::trim(text);
  const bool bare = !trimmed.empty() && (detail::is_digit(trimmed.back()) || detail::has_hex_prefix(trimmed));
  return bare ? Bytes(detail::parse_whole(trimmed)) : parse_size(trimmed);
}

RATSIM_INLINE Duration parse_duration(std::string_view text) {
  const detail::Measure measure(text, "a time such as 50ns or 50cycles");
  const std::string unit = detail::lower_case(measure.unit());
  if (unit == "cycles" || unit == "cycle") {
    return Cycles(measure.times({"cycles", 1}, "cycles"));
  }
  const bool micro = unit == "\xc2\xb5s" || unit == "\xce\xbcs";
  return Picoseconds(
      measure.times(micro ? detail::time_units[2] : measure.find(detail::time_units), "picoseconds"));
}

RATSIM_INLINE BitsPerSecond parse_rate(std::string_view text) {
  const detail::Measure measure(text, "a rate such as 800Gb/s or 100GB/s");
  std::string unit(measure.unit());
  if (unit.ends_with("ps")) {
    unit.replace(unit.size() - 2, 2, "/s");
  }
  for (const detail::Unit& candidate : detail::rate_units) {
    if (detail::lower_case(unit) == detail::lower_case(candidate.name)) {
      if (unit != candidate.name && unit == detail::lower_case(unit)) {
        throw InputError(fmt::format("{} could be bits or bytes; write Gb/s or GB/s", detail::quote(text)));
      }
      const bool bytes = unit[unit.size() - 3] == 'B';
      return BitsPerSecond(
          measure.times({candidate.name, candidate.scale * (bytes ? 8 : 1)}, "bits a second"));
    }
  }
  measure.refuse_unit();
}

RATSIM_INLINE Hertz parse_frequency(std::string_view text) {
  const detail::Measure measure(text, "a frequency such as 1GHz");
  return Hertz(measure.times(measure.find(detail::frequency_units), "hertz"));
}

RATSIM_INLINE Metres parse_distance(std::string_view text) {
  const detail::Measure measure(text, "a distance such as 500m or 10km");
  return Metres(measure.times(measure.find(detail::distance_units), "metres"));
}

RATSIM_INLINE Ratio parse_ratio(std::string_view text) {
  text = detail::trim(text);
  const bool percent = text.ends_with('%');
  const std::size_t suffix = text.ends_with(":1") ? 2 : static_cast<std::size_t>(percent);
  const std::optional<detail::Scaled> scaled = detail::scale_decimal(
      detail::trim(text.substr(0, text.size() - suffix)), Ratio::one / (percent ? 100 : 1));
  if (!scaled || !scaled->exact || scaled->rounded_up > Ratio::one * Ratio::one) {
    throw InputError(
        fmt::format("{} is not a ratio such as 0.93, 93% or 4:1, to a millionth", detail::quote(text)));
  }
  return Ratio(static_cast<double>(scaled->rounded_up) / 1e6);
}

RATSIM_INLINE std::uint32_t parse_count(std::string_view text) {
  return detail::parse_as<std::uint32_t>(text);
}

RATSIM_INLINE std::uint32_t parse_positive_count(std::string_view key, std::string_view text) {
  return detail::checked_count(key, blaming(key, [&] { return parse_count(text); }));
}

RATSIM_INLINE bool parse_flag(std::string_view text) {
  const std::string word = detail::lower_case(text);
  if (word != "true" && word != "false") {
    throw InputError(fmt::format("{} is neither true nor false", detail::quote(text)));
  }
  return word == "true";
}

RATSIM_INLINE Op parse_op(std::string_view text) {
  const std::string name = detail::lower_case(detail::trim(text));
  if (name == "store" || name == "write" || name == "w") {
    return Op::store;
  }
  if (name == "load" || name == "read" || name == "r") {
    return Op::load;
  }
  if (name == "atomic" || name == "translate") {
    return name == "atomic" ? Op::atomic : Op::translate;
  }
  throw InputError(fmt::format("{} is not one of {}", detail::quote(text), detail::join(detail::op_names)));
}

RATSIM_INLINE std::string to_string(Bytes size) {
  return detail::in_largest_unit(size.count(), detail::size_units);
}

RATSIM_INLINE std::string to_string(Picoseconds time) {
  const std::uint64_t count = time < 0_ps ? 0 - detail::ticks(time) : detail::ticks(time);
  std::string text = count == 0 ? "0ns" : detail::in_largest_unit(count, detail::time_units);
  if (count > 1000 && count % 1000 != 0) {
    const auto unit = std::ranges::find_if(detail::time_units.rbegin(), detail::time_units.rend(),
                                           [&](const detail::Unit& known) { return known.scale <= count; });
    std::string decimals = std::to_string(unit->scale + count % unit->scale).substr(1);
    decimals.erase(decimals.find_last_not_of('0') + 1);
    text = fmt::format("{}.{}{}", count / unit->scale, decimals, unit->name);
  }
  return time < 0_ps ? "-" + text : text;
}

RATSIM_INLINE std::string to_string(Cycles cycles) { return fmt::format("{}cycles", cycles.count()); }

RATSIM_INLINE std::string to_string(const Duration& duration) {
  if (const auto* time = std::get_if<Picoseconds>(&duration); time != nullptr && *time > 0_ps) {
    return detail::in_largest_unit(detail::ticks(*time), detail::time_units);
  }
  return std::visit([](auto given) { return to_string(given); }, duration);
}

RATSIM_INLINE std::string to_string(BitsPerSecond rate) {
  return detail::in_largest_unit(rate.count(), detail::rate_units);
}

RATSIM_INLINE std::string to_string(Hertz frequency) {
  return detail::in_largest_unit(frequency.count(), detail::frequency_units);
}

RATSIM_INLINE std::string to_string(Metres distance) {
  return detail::in_largest_unit(distance.count(), detail::distance_units);
}

RATSIM_INLINE std::string to_string(Ratio ratio) {
  std::string text =
      fmt::format("{}.{:06}", ratio.millionths() / Ratio::one, ratio.millionths() % Ratio::one);
  text.erase(text.find_last_not_of('0') + 1);
  return text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0));
}

}  // namespace ratsim
