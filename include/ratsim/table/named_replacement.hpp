#pragma once

#include <fmt/format.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/table/replacement.hpp"
#include "ratsim/table/stock_replacement.hpp"

namespace ratsim {

/// The stock policy that the settings name. One instantiation of the engine thus serves them all.
class NamedReplacement {
 public:
  explicit NamedReplacement(Geometry geometry) : chosen_(Lru(geometry)) {}
  explicit NamedReplacement(const TableSpec& spec) : chosen_(choose(spec)) {}

  void on_fill(const Slot& slot) {
    std::visit([&](auto& policy) { policy.on_fill(slot); }, chosen_);
  }
  void on_hit(const Slot& slot) {
    if (Lru* const usual = std::get_if<Lru>(&chosen_)) [[likely]] {
      usual->on_hit(slot);
    } else {
      visit_on_hit(slot);
    }
  }
  void on_invalidate(const Slot& slot) {
    std::visit([&](auto& policy) { policy.on_invalidate(slot); }, chosen_);
  }
  [[nodiscard]] std::uint32_t victim(std::uint32_t set) {
    return std::visit([&](auto& policy) { return policy.victim(set); }, chosen_);
  }

 private:
  using Stock = std::variant<Lru, Fifo>;

  [[gnu::noinline]] void visit_on_hit(Slot slot) {
    std::visit([&](auto& policy) { policy.on_hit(slot); }, chosen_);
  }

  template <std::size_t Next = 0>
  [[nodiscard]] static Stock choose(const TableSpec& spec, const std::string& passed = "") {
    if constexpr (Next == std::variant_size_v<Stock>) {
      throw ConfigError(spec.name + ".policy",
                        fmt::format("{} is not one of {}", detail::quote(spec.policy), passed));
    } else {
      using Candidate = std::variant_alternative_t<Next, Stock>;
      if (spec.policy == Candidate::name) {
        return Candidate(geometry_of(spec));
      }
      return choose<Next + 1>(spec, fmt::format("{}{}{}", passed, Next == 0 ? "" : ", ", Candidate::name));
    }
  }

  Stock chosen_;
};

namespace detail {

/// The name of the policy that really runs. A name that the type would override is refused.
template <ReplacementPolicy Replacement>
[[nodiscard]] std::string running_policy(const TableSpec& spec) {
  if constexpr (std::same_as<Replacement, NamedReplacement>) {
    return spec.policy;
  } else {
    std::string fixed = "custom";
    if constexpr (requires { std::string(Replacement::name); }) {
      fixed = Replacement::name;
    }
    if (spec.policy != fixed && spec.policy != TableSpec{}.policy) {
      throw ConfigError(spec.name + ".policy",
                        fmt::format("{} cannot be chosen, as the policy type fixes it to {}",
                                    quote(spec.policy), quote(fixed)));
    }
    return fixed;
  }
}

template <ReplacementPolicy Replacement>
[[nodiscard]] Replacement make_replacement(const TableSpec& spec) {
  if constexpr (std::same_as<Replacement, NamedReplacement>) {
    return NamedReplacement(spec);
  } else {
    static_cast<void>(running_policy<Replacement>(spec));
    return Replacement(geometry_of(spec));
  }
}

}  // namespace detail
}  // namespace ratsim
