#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "ratsim/core/detail/choice.hpp"
#include "ratsim/core/detail/divisor.hpp"
#include "ratsim/core/detail/mix.hpp"
#include "ratsim/core/setup.hpp"
#include "ratsim/table/geometry.hpp"
#include "ratsim/table/key.hpp"

namespace ratsim {

namespace detail {

template <class T>
concept HasConstSetOfKeyReturningUint32 = requires(const T& index, PageKey key) {
  { index.set_of(key) } -> std::same_as<std::uint32_t>;
};

}  // namespace detail

/// Chooses a key's set, from 0 to `geometry.sets` - 1, and always the same one.
template <class T>
concept SetIndexPolicy =
    std::copyable<T> && BuiltFrom<T, Geometry> && detail::HasConstSetOfKeyReturningUint32<T>;

/// The page number modulo the number of sets.
class ModuloIndex {
 public:
  static constexpr std::string_view name = "modulo";

  explicit ModuloIndex(Geometry geometry) : sets_(geometry.sets) {}

  [[nodiscard]] std::uint32_t set_of(PageKey key) const {
    return static_cast<std::uint32_t>(sets_.remainder(key.page().count()));
  }

 private:
  detail::Divisor sets_;
};

/// The same after mixing the number, so that no stride falls on a few sets.
class HashedIndex {
 public:
  static constexpr std::string_view name = "hashed";

  explicit HashedIndex(Geometry geometry) : sets_(geometry.sets) {}

  [[nodiscard]] std::uint32_t set_of(PageKey key) const {
    return static_cast<std::uint32_t>(detail::mix(key.page().count()) % sets_);
  }

 private:
  std::uint32_t sets_;
};

/// The stock index that the settings name.
class NamedIndex {
 public:
  explicit NamedIndex(Geometry geometry) : chosen_(ModuloIndex(geometry)) {}
  explicit NamedIndex(const TableSpec& spec)
      : chosen_(detail::choose<Stock>(spec.name + ".index", spec.index, geometry_of(spec))) {}

  [[nodiscard]] std::uint32_t set_of(PageKey key) const {
    return std::visit([key](const auto& index) { return index.set_of(key); }, chosen_);
  }

 private:
  using Stock = std::variant<ModuloIndex, HashedIndex>;
  Stock chosen_;
};

namespace detail {

template <SetIndexPolicy Index>
[[nodiscard]] std::string running_index(const TableSpec& spec) {
  return running_name<Index, NamedIndex>(spec.name + ".index", spec.index, ModuloIndex::name);
}

template <SetIndexPolicy Index>
[[nodiscard]] Index make_index(const TableSpec& spec, Setup& setup) {
  static_cast<void>(running_index<Index>(spec));
  if constexpr (std::same_as<Index, NamedIndex>) {
    return NamedIndex(spec);
  } else {
    return make_part<Index>(setup, geometry_of(spec));
  }
}

}  // namespace detail
}  // namespace ratsim
