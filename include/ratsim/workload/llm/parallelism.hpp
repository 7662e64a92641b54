#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/workload/llm_shape.hpp"

namespace ratsim::detail {

/// Which GPU does what. Stages follow each other in the pod, and so do the groups within a stage.
struct Parallelism {
  explicit Parallelism(const Llm& shape)
      : stages(checked_count("pp", shape.pipeline_parallel, max_gpus)),
        workers(checked_gpus(shape.gpus) - std::min(shape.gpus, shape.prefill_gpus)),
        stage_gpus(workers / stages),
        layers(checked_count("layers", shape.layers.value_or(shape.model.layers),
                             checked_count("layers", shape.model.layers))),
        tokens(checked_count("tokens", shape.tokens.value_or(shape.phase == LlmPhase::decode ? 32 : 1024),
                             1U << 20U)) {
    if (workers == 0) {
      throw ConfigError("prefill_gpus", fmt::format("leaves none of the {} GPUs to decode", shape.gpus));
    }
    if (shape.prefill_gpus > 0 && shape.phase != LlmPhase::decode) {
      throw ConfigError("prefill_gpus", "send KV caches to GPUs that decode, so the phase must be decode");
    }
    check_divides("pp", stages, workers, "GPUs that run the model");
    checked_count("pp", stages, layers);
    if (layers < shape.model.layers) {
      // A stage that is idle in the sample would count as idle all through the model.
      check_divides("pp", stages, layers, "layers that are run");
    }
    const ExpertId experts = shape.routing.experts.value_or(shape.model.experts);
    tensor = shape.tensor_parallel.value_or(
        experts > 0 ? 1 : std::gcd(std::gcd(stage_gpus, 8U), shape.model.attention.heads));
    check_divides("tp", tensor, stage_gpus, "GPUs of a stage");
    check_divides("tp", tensor, shape.model.attention.heads, "attention heads");
    for (GpuId size = tensor; size <= std::min(stage_gpus, experts); size += tensor) {
      expert = stage_gpus % size == 0 ? size : expert;
    }
    expert = shape.expert_parallel.value_or(expert);
    check_divides("ep", expert, stage_gpus, "GPUs of a stage");
    if (expert > 1) {
      if (experts == 0) {
        throw ConfigError("ep", fmt::format("{} is a dense model, and has no experts", shape.model.name));
      }
      check_divides("tp", tensor, expert, "GPUs that share the experts (ep)");
    }
  }

  /// Tensor-parallel groups in a stage, each with sequences of its own.
  [[nodiscard]] GpuId replicas() const { return stage_gpus / tensor; }

  [[nodiscard]] std::vector<Group> tensor_groups(GpuId stage) const {
    std::vector<Group> groups(replicas(), Group(tensor));
    for (GpuId replica = 0; replica < groups.size(); ++replica) {
      std::iota(groups[replica].begin(), groups[replica].end(), stage * stage_gpus + replica * tensor);
    }
    return groups;
  }

  GpuId stages;
  GpuId workers;
  GpuId stage_gpus;
  /// Those that are run.
  std::uint32_t layers;
  std::uint32_t tokens;
  GpuId tensor = 1;
  GpuId expert = 1;

 private:
  static void check_divides(std::string_view key, GpuId part, std::uint32_t whole, std::string_view what) {
    if (whole % checked_count(key, part, max_gpus) != 0) {
      throw ConfigError(key, fmt::format("{} does not divide the {} {}", part, whole, what));
    }
  }
};

}  // namespace ratsim::detail
