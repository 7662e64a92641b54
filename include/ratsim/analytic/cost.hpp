#pragma once

#include <cstdint>
#include <span>

#include "ratsim/core/storage.hpp"
#include "ratsim/mmu/mmu_storage.hpp"
#include "ratsim/mmu/technology.hpp"

namespace ratsim {

/// What one Link MMU takes. docs/cost.md has the model.
struct Cost {
  std::uint64_t storage_bits = 0;
  double area_mm2 = 0;
  /// Of one access to each kind of array, as a request that walks makes.
  double energy_pj = 0;

  friend bool operator==(const Cost&, const Cost&) = default;
};

[[nodiscard]] inline Cost cost_of(std::span<const StorageArray> arrays, const Technology& technology) {
  Cost cost;
  for (const StorageArray& array : arrays) {
    cost = {cost.storage_bits + array.bits(), cost.area_mm2 + technology.area_mm2(array),
            cost.energy_pj + technology.energy_pj(array)};
  }
  return cost;
}

/// `gpus` matters only with unlimited credits.
[[nodiscard]] inline Cost cost_of(const Config& config, GpuId gpus = 16,
                                  const MmuModel& model = stock_mmu()) {
  return cost_of(storage_of(config, gpus, model), Technology(config));
}

}  // namespace ratsim
