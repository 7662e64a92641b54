#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ratsim/core/detail/choice.hpp"
#include "ratsim/table/replacement.hpp"
#include "ratsim/table/rrip.hpp"
#include "ratsim/table/stock_replacement.hpp"

namespace ratsim {

/// The stock policy that the settings name. One instantiation of the engine thus serves them all.
class NamedReplacement {
 public:
  static constexpr bool repeats_change_nothing = true;

  [[nodiscard]] static std::vector<std::string_view> names() {
    return detail::names_in(static_cast<Stock*>(nullptr));
  }

  explicit NamedReplacement(Geometry geometry) : chosen_(Lru(geometry)) {}
  explicit NamedReplacement(const TableSpec& spec) : chosen_(choose(spec)) {}

  void on_fill(const Slot& slot) {
    if (Lru* const usual = std::get_if<Lru>(&chosen_)) [[likely]] {
      usual->on_fill(slot);
    } else {
      visit_on_fill(slot);
    }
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
    const Lru* const usual = std::get_if<Lru>(&chosen_);
    return usual != nullptr ? usual->victim(set) : visit_victim(set);
  }
  [[nodiscard]] std::uint64_t storage_bits(Geometry geometry) const {
    return std::visit([&](const auto& policy) { return policy.storage_bits(geometry); }, chosen_);
  }

 private:
  using Stock = std::variant<Lru, Fifo, ClockHand, TreePlru, SeededRandom, Srrip, Brrip, Drrip>;

  [[gnu::noinline]] void visit_on_fill(Slot slot) {
    std::visit([&](auto& policy) { policy.on_fill(slot); }, chosen_);
  }
  [[gnu::noinline]] std::uint32_t visit_victim(std::uint32_t set) {
    return std::visit([&](auto& policy) { return policy.victim(set); }, chosen_);
  }
  [[gnu::noinline]] void visit_on_hit(Slot slot) {
    std::visit([&](auto& policy) { policy.on_hit(slot); }, chosen_);
  }

  [[nodiscard]] static Stock choose(const TableSpec& spec) {
    return detail::choose<Stock>(spec.name + ".policy", spec.policy, geometry_of(spec));
  }

  Stock chosen_;
};

namespace detail {

template <ReplacementPolicy Replacement>
[[nodiscard]] std::string running_policy(const TableSpec& spec) {
  return running_name<Replacement, NamedReplacement>(spec.name + ".policy", spec.policy, Lru::name);
}

/// A policy that refuses its geometry does not know the setting's key, so that is added here.
template <ReplacementPolicy Replacement>
[[nodiscard]] Replacement make_replacement(const TableSpec& spec, Setup& setup) {
  static_cast<void>(running_policy<Replacement>(spec));
  try {
    if constexpr (std::same_as<Replacement, NamedReplacement>) {
      return NamedReplacement(spec);
    } else {
      return make_part<Replacement>(setup, geometry_of(spec));
    }
  } catch (const ConfigError&) {
    throw;
  } catch (const InputError& error) {
    throw ConfigError(spec.name + ".policy", error.what());
  }
}

}  // namespace detail
}  // namespace ratsim
