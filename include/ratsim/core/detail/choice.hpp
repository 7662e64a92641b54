#pragma once

#include <fmt/format.h>

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"

// Policies that a setting chooses by name, unless a type has fixed the choice.
namespace ratsim::detail {

template <class T>
concept Named = requires { std::string(T::name); };

template <Named... Stock>
[[nodiscard]] std::vector<std::string_view> names_in(const std::variant<Stock...>* /*choices*/) {
  return {Stock::name...};
}

/// The alternative that has this name, built from all the arguments, the first or none.
template <class Choices, std::size_t Next = 0, class Argument, std::copyable... More>
  requires Named<std::variant_alternative_t<0, Choices>> && std::copyable<std::remove_cvref_t<Argument>>
[[nodiscard]] Choices choose(std::string_view key, std::string_view name, Argument&& argument,
                             More&... more) {
  if constexpr (Next == std::variant_size_v<Choices>) {
    throw ConfigError(
        key, fmt::format("{} is not one of {}", quote(name), join(names_in(static_cast<Choices*>(nullptr)))));
  } else {
    using Candidate = std::variant_alternative_t<Next, Choices>;
    if (name != Candidate::name) {
      return choose<Choices, Next + 1>(key, name, argument, more...);
    }
    if constexpr (std::constructible_from<Candidate, Argument&, More&...>) {
      return Candidate(argument, more...);
    } else if constexpr (std::constructible_from<Candidate, Argument&>) {
      return Candidate(argument);
    } else {
      return Candidate();
    }
  }
}

/// The name of the policy that really runs. A name that the type would override is refused.
template <std::copyable Policy, std::copyable Chooser>
[[nodiscard]] std::string running_name(std::string_view key, const std::string& asked,
                                       std::string_view usual) {
  if constexpr (std::same_as<Policy, Chooser>) {
    return asked;
  } else {
    std::string fixed = "custom";
    if constexpr (Named<Policy>) {
      fixed = Policy::name;
    }
    if (asked != fixed && asked != usual) {
      throw ConfigError(key, fmt::format("{} cannot be chosen, as the policy type fixes it to {}",
                                         quote(asked), quote(fixed)));
    }
    return fixed;
  }
}

}  // namespace ratsim::detail
