#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "ratsim/core/config.hpp"
#include "ratsim/workload/detail/moe_calls.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/moe.hpp"
#include "ratsim/workload/option_reader.hpp"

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

RATSIM_INLINE Workload moe(const Moe& asked, const Config& config) {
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

namespace detail {

inline void read_routing(OptionReader& options, const Recordings& files, Moe& shape) {
  const bool named = options.has("model");
  read_model(options, shape.model);
  const std::string routing =
      options.text({"routing", "FILE", {"uniform", "skewed"}, "how tokens choose experts (default uniform)"})
          .value_or(options.has("skew") ? "skewed" : "uniform");
  if (routing != "uniform" && routing != "skewed") {
    shape.routing = files.routing(routing);
  }
  if (named && shape.routing.omits_unused && shape.routing.experts < shape.model.experts &&
      shape.routing.top_k.value_or(shape.model.top_k) == shape.model.top_k) {
    shape.routing.experts = shape.model.experts;
  }
  const std::optional<ExpertId> recorded = shape.routing.experts;
  if (named && recorded && *recorded != shape.model.experts && !options.has("experts")) {
    throw InputError(fmt::format("{} has {} experts and {} has {}; set experts to {} to mix them", routing,
                                 *recorded, shape.model.name, shape.model.experts, *recorded));
  }
  options.count("experts", shape.routing.experts, "in place of the model's");
  options.count("top_k", shape.routing.top_k, "in place of the model's");
  if (recorded) {
    options.note(fmt::format("{}: taken as {} experts, of which a token picks {}", routing,
                             *shape.routing.experts, shape.routing.top_k.value_or(shape.model.top_k)));
  }
  if (options.applies(routing == "skewed")) {
    // The median over the layers of one DeepSeek-V3 recording, if the model's shape leaves room for it.
    constexpr double recorded_skew = 5.8;
    const double most = 1.0 * shape.routing.experts.value_or(shape.model.experts) /
                        std::max(1U, shape.routing.top_k.value_or(shape.model.top_k));
    double skew = std::min(recorded_skew, (1 + most) / 2);
    options.real("skew", skew,
                 fmt::format("the busiest expert's load over the mean (default {}, or less with few experts)",
                             recorded_skew));
    shape.routing.skew = skew;
  }
}

}  // namespace detail

RATSIM_INLINE Generator moe_generator() {
  const auto read_options = [](OptionReader& options, const Recordings& files) -> Generator::Build {
    Moe shape;
    detail::read_routing(options, files, shape);
    shape.gpus =
        options.gpus(std::clamp(shape.routing.experts.value_or(shape.model.experts), 2U, shape.gpus));
    options.read({"hidden", "N", {}, "in place of the model's"}, shape.model.hidden, parse_count);
    options.count("tokens", shape.tokens, "of each GPU");
    options.count("layers", shape.layers, "how many are run", "all");
    options.count("steps", shape.steps, "passes through the layers");
    options.choice("layout", shape.layout, {"packed", "tutel", "deepep", "deepep_v2"}, "where tokens land");
    options.choice("phases", shape.phases, {"both", "dispatch", "combine"}, "the calls of a layer");
    options.choice("dtype", shape.fp8_dispatch, {"bf16", "fp8"}, "of dispatch");
    options.choice("once_per", shape.once_per_gpu, {"expert", "gpu"},
                   "in the packed layout, what a token is sent to once");
    options.choice("buffers", shape.fresh_buffers, {"reused", "fresh"}, "whether each call gets new pages");
    options.time("compute", shape.compute, "between layers");
    options.operation_rate(shape.operations_per_second);
    options.count("seed", shape.seed, "of the routing");
    if (options.applies(shape.layout == MoeLayout::tutel)) {
      options.real("capacity", shape.capacity,
                   fmt::format("Tutel's capacity factor (default {})", shape.capacity));
    }
    return [shape](const Config& config) { return moe(shape, config); };
  };
  return {"moe", read_options};
}

}  // namespace ratsim
