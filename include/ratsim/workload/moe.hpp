#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "ratsim/core/config.hpp"
#include "ratsim/workload/detail/moe_calls.hpp"

namespace ratsim {
namespace detail {

/// With the experts that the routing shows, and its number of layers filled in.
[[nodiscard]] inline Moe checked_moe(Moe shape) {
  Model& model = shape.model;
  model.experts = shape.routing.experts.value_or(model.experts);
  model.top_k = shape.routing.top_k.value_or(model.top_k);
  if (model.experts == 0) {
    throw InputError(fmt::format("{} is a dense model, and has no experts", model.name));
  }
  checked_count("top_k", model.top_k, checked_count("experts", model.experts, max_experts));
  checked_count("hidden", model.hidden, 1U << 20U);
  checked_count("width", model.width, 1U << 20U);
  checked_count("tokens", shape.tokens,
                std::min(1U << 20U, (1U << 28U) / checked_gpus(shape.gpus) / model.top_k));
  shape.layers = checked_count("layers", shape.layers.value_or(model.layers - model.dense_layers));
  if (model.experts % shape.gpus != 0) {
    throw InputError(
        fmt::format("{} experts do not divide over {} GPUs; set experts to {}, as with spare copies",
                    model.experts, shape.gpus, (model.experts / shape.gpus + 1) * shape.gpus));
  }
  if (std::isnan(shape.capacity) || std::abs(shape.capacity) > 64) {
    throw ConfigError("capacity", "must be from -64 to 64");
  }
  if (shape.operations_per_second == 0) {
    throw InputError("the rate of operations must be above zero");
  }
  if (shape.once_per_gpu && shape.layout != MoeLayout::packed) {
    throw InputError("only the packed layout can send a token once for each GPU");
  }
  const double picks = 1.0 * shape.tokens * model.top_k;
  double per_gpu = 2.0 * shape.gpus;
  if (shape.layout == MoeLayout::deepep) {
    per_gpu = picks + 3.0 * model.experts;
  } else if (shape.layout == MoeLayout::deepep_v2) {
    per_gpu = 1.0 * shape.tokens * std::min(model.top_k, shape.gpus) + 7.0 * shape.gpus;
  }
  check_step_count((per_gpu + 2) * shape.gpus * *shape.layers * checked_count("steps", shape.steps));
  return shape;
}

}  // namespace detail

/// Dispatch, experts and combine for each layer of each step. Each call is a section.
[[nodiscard]] inline Workload moe(const Moe& asked, const Config& config = {}) {
  const Moe shape = detail::checked_moe(asked);
  const Model& model = shape.model;
  Workload workload(shape.gpus);
  detail::Rounds rounds(workload, shape.tenant);
  detail::ExpertChooser chooser(shape.routing, model.experts, model.top_k, shape.seed);
  detail::MoeCalls calls(shape, std::max(config.mmu.page_size, 1_B), rounds);
  const std::uint64_t operations = 6 * std::uint64_t{model.hidden} * model.width;
  const Picoseconds per_token(
      detail::scale_up(operations, detail::picoseconds_per_second, shape.operations_per_second));
  for (std::uint32_t index = 0; index < shape.steps * *shape.layers; ++index) {
    const std::uint32_t layer = index % *shape.layers;
    const auto call = [&](bool combine) {
      const StepId first = workload.size();
      calls.add(combine);
      workload.add_section(
          fmt::format("step {} layer {} {}", index / *shape.layers, layer, combine ? "combine" : "dispatch"),
          first);
    };
    calls.route(chooser.choose(layer, std::size_t{shape.gpus} * shape.tokens));
    for (GpuId gpu = 0; index > 0 && gpu < shape.gpus; ++gpu) {
      rounds.compute(gpu, shape.compute);
    }
    if (shape.phases != MoePhases::combine) {
      call(false);
    }
    for (GpuId gpu = 0; shape.phases == MoePhases::both && gpu < shape.gpus; ++gpu) {
      rounds.compute(gpu,
                     Picoseconds(detail::scale_up(detail::ticks(per_token), calls.expert_tokens(gpu), 1)));
    }
    if (shape.phases != MoePhases::dispatch) {
      call(true);
    }
  }
  return workload;
}

}  // namespace ratsim
