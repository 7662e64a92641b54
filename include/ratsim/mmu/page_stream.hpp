#pragma once

#include <vector>

#include "ratsim/core/address.hpp"

namespace ratsim {

/// The pages that software expects one source to touch, in order.
struct PageStream {
  TenantId tenant = 0;
  GpuId source = 0;
  std::vector<PageNumber> pages{};
};

}  // namespace ratsim
