#pragma once

#include <cstdint>
#include <optional>

#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/moe_shape.hpp"

namespace ratsim {

enum class LlmPhase : std::uint8_t { decode, prefill };

/// Inference with a language model. docs/llm.md has the steps and the roofline.
struct Llm {
  Model model = Model();
  LlmPhase phase = LlmPhase::decode;
  /// With the prefill GPUs.
  GpuId gpus = 16;
  /// By default 1 for a model with experts, and otherwise up to 8.
  std::optional<GpuId> tensor_parallel{};
  /// By default as many of a stage's GPUs as can have experts. With 1, experts are split like a dense layer.
  std::optional<GpuId> expert_parallel{};
  GpuId pipeline_parallel = 1;
  /// Of each tensor-parallel group: its sequences in decode (32 by default), or its tokens in prefill
  /// (1,024).
  std::optional<std::uint32_t> tokens{};
  /// The tokens of a sequence.
  std::uint32_t context = 4096;
  /// Only the last layers are run, and stand for all.
  std::optional<std::uint32_t> layers{};
  std::uint32_t steps = 1;
  /// Of the tensor-parallel collectives.
  Algorithm algorithm = Algorithm::all_pairs;
  NcclBuffers nccl_buffers = NcclBuffers::staged;
  MoeLayout layout = MoeLayout::deepep_v2;
  ExpertRouting routing{.nodes = model.expert_nodes, .token_nodes = model.token_nodes};
  bool fp8_dispatch = true;
  /// The last GPUs. They only send the KV caches of new sequences, as fast as decode finishes old ones.
  GpuId prefill_gpus = 0;
  /// A sequence ends after this many. Assumed.
  std::uint32_t output_tokens = 512;
  /// A decode GPU's KV cache. Assumed.
  Bytes pool = 64_GiB;
  std::uint64_t seed = 1;
  TenantId tenant = 0;
};

}  // namespace ratsim
