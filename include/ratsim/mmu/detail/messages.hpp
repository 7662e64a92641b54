#pragma once

#include <cstdint>
#include <optional>

#include "ratsim/core/address.hpp"
#include "ratsim/mmu/request.hpp"
#include "ratsim/table/key.hpp"

// What passes between a station and the levels that all stations share.
namespace ratsim::detail {

/// An L1 miss on its way to the L2.
struct Miss {
  Cycles ready{};
  PageKey page{};
  StationId station = 0;
  GpuId source = 0;
};

/// The reply to a miss, with the moments that explain its latency.
struct Answer {
  Cycles due{};
  std::uint64_t lookup_order = 0;
  PageKey page{};
  std::optional<Translation> translation{};
  Outcome outcome = Outcome::l2_hit;
  Cycles lookup_start{};
  Cycles lookup_end{};
  Cycles walk_start{};
  Cycles walk_end{};

  [[nodiscard]] bool before(const Answer& other) const {
    return due != other.due ? due < other.due : lookup_order < other.lookup_order;
  }
};

}  // namespace ratsim::detail
