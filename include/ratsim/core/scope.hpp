#pragma once

#include <cstdint>
#include <optional>

#include "ratsim/core/address.hpp"

namespace ratsim {

/// What a shootdown covers. By default, everything.
struct Scope {
  /// Empty for all of them.
  std::optional<TenantId> tenant{};
  Npa npa{};
  Bytes bytes{std::uint64_t{1} << max_npa_bits};

  [[nodiscard]] constexpr bool overlaps(TenantId owner, Npa start, Bytes size) const {
    return tenant.value_or(owner) == owner && (start < npa ? npa - start < size : start - npa < bytes);
  }
};

}  // namespace ratsim
