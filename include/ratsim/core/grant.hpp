#pragma once

#include <optional>

#include "ratsim/core/address.hpp"

namespace ratsim {

struct Rights {
  bool read = false;
  bool write = false;
  bool atomic = false;

  [[nodiscard]] constexpr bool allow(Op op) const {
    switch (op) {
      case Op::store:
        return write;
      case Op::load:
        return read;
      case Op::atomic:
        return atomic;
      case Op::translate:
        break;
    }
    return read || write || atomic;
  }
  friend constexpr bool operator==(const Rights&, const Rights&) = default;
};

/// What an importer may do to a range of one tenant. It replaces earlier grants there, so one with no
/// rights revokes them.
struct Grant {
  Npa npa{};
  Bytes bytes{};
  Rights rights{};
  /// Empty for every GPU.
  std::optional<GpuId> source{};
  TenantId tenant = 0;

  friend constexpr bool operator==(const Grant&, const Grant&) = default;
};

}  // namespace ratsim
