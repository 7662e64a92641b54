#pragma once

#include <cstdint>
#include <optional>

#include "ratsim/workload/expert_routing.hpp"
#include "ratsim/workload/model.hpp"

namespace ratsim {

enum class MoeLayout : std::uint8_t { packed, tutel, deepep, deepep_v2 };
enum class MoePhases : std::uint8_t { both, dispatch, combine };

/// Expert-parallel layers. docs/workloads.md gives the layouts.
struct Moe {
  Model model = Model();
  GpuId gpus = 16;
  /// Of each GPU, in each step.
  std::uint32_t tokens = 128;
  /// Empty for all the model's layers that have experts.
  std::optional<std::uint32_t> layers = 2;
  std::uint32_t steps = 1;
  MoeLayout layout = MoeLayout::packed;
  MoePhases phases = MoePhases::both;
  ExpertRouting routing = ExpertRouting();
  /// Otherwise BF16, which combine always uses.
  bool fp8_dispatch = true;
  /// Packed only: a token goes once to each GPU that has any of its experts, and comes back once.
  bool once_per_gpu = false;
  /// Tutel's factor. At 0 the slots follow the busiest expert, and below 0 they do so up to that limit.
  double capacity = 1;
  /// Each call writes to pages that no earlier one used.
  bool fresh_buffers = false;
  /// Attention and the rest, between one layer's combine and the next one's dispatch. Assumed.
  Picoseconds compute = 20_us;
  /// An expert takes 6 x hidden x width operations for a token. Assumed.
  std::uint64_t operations_per_second = 1'000'000'000'000'000;
  std::uint64_t seed = 1;
  TenantId tenant = 0;
};

}  // namespace ratsim
