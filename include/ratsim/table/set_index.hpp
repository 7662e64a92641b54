#pragma once

#include <concepts>
#include <cstdint>

#include "ratsim/core/detail/divisor.hpp"
#include "ratsim/table/geometry.hpp"
#include "ratsim/table/key.hpp"

namespace ratsim {

/// Chooses a key's set, from 0 to `geometry.sets` - 1.
template <class T>
concept SetIndexPolicy =
    std::copyable<T> && std::constructible_from<T, Geometry> && requires(const T& index, PageKey key) {
      { index.set_of(key) } -> std::same_as<std::uint32_t>;
    };

/// The page number modulo the number of sets.
class ModuloIndex {
 public:
  explicit ModuloIndex(Geometry geometry) : sets_(geometry.sets) {}

  [[nodiscard]] std::uint32_t set_of(PageKey key) const {
    return static_cast<std::uint32_t>(sets_.remainder(key.page().count()));
  }

 private:
  detail::Divisor sets_;
};

}  // namespace ratsim
