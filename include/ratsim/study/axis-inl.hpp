#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/study/axis.hpp"

namespace ratsim {
namespace detail {

template <class Unit, std::integral Rep>
[[nodiscard]] RangeValue range_value_of(Quantity<Unit, Rep> value) {
  return {static_cast<std::uint64_t>(value.count()), print_as<Quantity<Unit, Rep>>};
}

RATSIM_INLINE RangeValue range_value(std::string_view key, std::string_view text) {
  const std::string lower = lower_case(text);
  if (key == "size") {
    return range_value_of(parse_byte_count(text));
  }
  if (text.empty() || is_digit(text.back())) {
    return {parse_whole(text), [](std::uint64_t count) { return std::to_string(count); }};
  }
  if (lower.ends_with("hz")) {
    return range_value_of(parse_frequency(text));
  }
  if (lower.ends_with("b/s") || lower.ends_with("bps")) {
    return range_value_of(parse_rate(text));
  }
  if (lower.ends_with('s') || lower.ends_with("cycle")) {
    return std::visit([](auto given) { return range_value_of(given); }, parse_duration(text));
  }
  return range_value_of(parse_size(text));
}

/// `FIRST..LAST`, then perhaps `:xFACTOR` or `:+STEP`.
inline void append_range(std::string_view text, Axis& axis) {
  const std::size_t dots = text.find("..");
  const std::size_t colon = std::min(text.find(':', dots), text.size());
  const std::string_view rule = colon == text.size() ? "x2" : trim(text.substr(colon + 1));
  const RangeValue first = range_value(axis.key, trim(text.substr(0, dots)));
  const RangeValue last = range_value(axis.key, trim(text.substr(dots + 2, colon - dots - 2)));
  const bool adds = rule.starts_with('+');
  if (!adds && !rule.starts_with('x')) {
    throw InputError(fmt::format("{} is not a step, such as x4 or +10", quote(rule)));
  }
  const RangeValue step =
      adds ? range_value(axis.key, rule.substr(1)) : RangeValue{parse_whole(rule.substr(1)), first.print};
  if (last.print != first.print || step.print != first.print) {
    throw InputError(fmt::format("the range {} mixes kinds of unit", quote(text)));
  }
  const auto after = [&](Wide value) { return adds ? value + step.count : value * step.count; };
  if (last.count < first.count || after(first.count) <= first.count) {
    throw InputError(fmt::format("the range {} never rises to its end", quote(text)));
  }
  for (Wide value = first.count; value <= last.count; value = after(value)) {
    if (axis.values.size() == max_sweep_points) {
      throw InputError(fmt::format("the range {} has more than {} values", quote(text), max_sweep_points));
    }
    axis.values.push_back(first.print(static_cast<std::uint64_t>(value)));
    if (value < last.count && after(value) > last.count) {
      throw InputError(fmt::format("the range {} steps over its end; stop at {}, or give another step",
                                   quote(text), axis.values.back()));
    }
  }
}

RATSIM_INLINE void append_values(std::string_view text, Axis& axis) {
  text = trim(text);
  if (text.empty()) {
    throw InputError("a value is missing");
  }
  if (axis.key != "workload" && text.find("..") != std::string_view::npos &&
      text.find("../") == std::string_view::npos) {
    append_range(text, axis);
  } else {
    axis.values.emplace_back(text);
  }
}

}  // namespace detail

RATSIM_INLINE Axis vary(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(fmt::format("{} is not KEY=VALUES, such as l2.entries=16,32", detail::quote(text)));
  }
  Axis axis{.key = std::string(detail::trim(text.substr(0, equals))), .values = {}};
  try {
    std::size_t begin = equals + 1;
    bool in_list = false;
    for (std::size_t at = begin; at <= text.size(); ++at) {
      if (at == text.size() || (text[at] == ',' && !in_list)) {
        detail::append_values(text.substr(begin, at - begin), axis);
        begin = at + 1;
      } else if (text[at] == '[' || text[at] == ']') {
        in_list = text[at] == '[';
      }
    }
  } catch (const InputError& error) {
    throw ConfigError(axis.key, error.what());
  }
  return axis;
}

}  // namespace ratsim
