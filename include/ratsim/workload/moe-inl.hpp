#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

#include "ratsim/core/config.hpp"
#include "ratsim/workload/detail/moe_calls.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/moe.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {
namespace detail {

RATSIM_INLINE Moe checked_moe(Moe shape) {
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
  const double layer = (per_gpu + 2) * shape.gpus;
  const double layers = 1.0 * *shape.layers * checked_count("steps", shape.steps);
  // The next layer is made while the last is still running.
  check_step_count(layer * std::min(layers, 2.0));
  check_step_count(layer * layers, max_produced_steps);
  // Every layer is routed once before the run, which must not take minutes.
  if (constexpr std::uint32_t most = 1U << 16U; layers > most && layer * layers > max_steps) {
    throw InputError(fmt::format(
        "the workload would have about {:.0f} steps in {:.0f} layers; the limit is {} layers past {} steps",
        layer * layers, layers, most, max_steps));
  }
  return shape;
}

/// Makes one call at a time, with the compute before it.
class MoeProducer {
 public:
  MoeProducer(const Moe& shape, Bytes page)
      : shape_(std::make_shared<const Moe>(shape)),
        chooser_(shape_->routing, shape.model.experts, shape.model.top_k, shape.seed),
        calls_(*shape_, page),
        per_token_(scale_up(6 * std::uint64_t{shape.model.hidden} * shape.model.width, picoseconds_per_second,
                            shape.operations_per_second)) {}

  bool operator()(Workload& workload) {
    const Moe& shape = *shape_;
    const std::uint32_t layer = layers_done_ % *shape.layers;
    Rounds rounds(workload, shape.tenant, std::move(frontier_));
    if (!dispatched_) {
      calls_.route(chooser_.choose(layer, std::size_t{shape.gpus} * shape.tokens));
    }
    for (GpuId gpu = 0; (dispatched_ || layers_done_ > 0) && gpu < shape.gpus; ++gpu) {
      rounds.compute(gpu, dispatched_ ? Picoseconds(scale_up(ticks(per_token_), calls_.expert_tokens(gpu), 1))
                                      : shape.compute);
    }
    const bool combine = dispatched_ || shape.phases == MoePhases::combine;
    const StepId first = workload.size();
    calls_.add(rounds, combine);
    workload.add_section(fmt::format("step {} layer {} {}", layers_done_ / *shape.layers, layer,
                                     combine ? "combine" : "dispatch"),
                         first);
    frontier_ = std::move(rounds).frontier();
    dispatched_ = !combine && shape.phases == MoePhases::both;
    layers_done_ += dispatched_ ? 0 : 1;
    return layers_done_ < shape.steps * *shape.layers;
  }

 private:
  std::shared_ptr<const Moe> shape_;  // the next two point into it
  ExpertChooser chooser_;
  MoeCalls calls_;
  Picoseconds per_token_;
  Frontier frontier_;
  std::uint32_t layers_done_ = 0;
  bool dispatched_ = false;  // and this layer's combine is still to come
};

}  // namespace detail

RATSIM_INLINE Workload moe(const Moe& asked, const Config& config) {
  return {asked.gpus, detail::MoeProducer(detail::checked_moe(asked), std::max(config.mmu.page_size, 1_B))};
}

namespace detail {

inline void read_routing(OptionReader& options, const Recordings& files, Moe& shape) {
  const bool named = options.has("model");
  read_model(options, files, shape.model);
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

RATSIM_INLINE void read_experts(OptionReader& options, const Recordings& files, bool limited, Moe& shape) {
  read_routing(options, files, shape);
  ExpertRouting& routing = shape.routing;
  std::optional<std::uint32_t> nodes;
  std::optional<std::uint32_t> token_nodes;
  options.count("expert_nodes", nodes, "equal groups of experts (default the model's)");
  options.count("token_nodes", token_nodes,
                limited ? "how many of them a token may use (default the model's)"
                        : "how many of them a token may use (default all)");
  routing.nodes = checked_count("expert_nodes", nodes.value_or(shape.model.expert_nodes), max_experts);
  const bool own_experts = !routing.experts && !routing.top_k && !nodes;
  routing.token_nodes = checked_count(
      "token_nodes", token_nodes.value_or(limited && own_experts ? shape.model.token_nodes : routing.nodes),
      routing.nodes);
  options.choice("layout", shape.layout, {"packed", "tutel", "deepep", "deepep_v2"}, "where tokens land");
  options.choice("dtype", shape.fp8_dispatch, {"bf16", "fp8"}, "of dispatch");
}

}  // namespace detail

RATSIM_INLINE Generator moe_generator() {
  const auto read_options = [](OptionReader& options, const Recordings& files) -> Generator::Build {
    Moe shape;
    detail::read_experts(options, files, false, shape);
    shape.gpus =
        options.gpus(std::clamp(shape.routing.experts.value_or(shape.model.experts), 2U, shape.gpus));
    options.read({"hidden", "N", {}, "in place of the model's"}, shape.model.hidden, parse_count);
    options.count("tokens", shape.tokens, "of each GPU");
    options.count("layers", shape.layers, "how many are run", "all");
    options.count("steps", shape.steps, "passes through the layers");
    options.choice("phases", shape.phases, {"both", "dispatch", "combine"}, "the calls of a layer");
    options.choice("once_per", shape.once_per_gpu, {"expert", "gpu"},
                   "in the packed layout, what a token is sent to once");
    options.choice("buffers", shape.fresh_buffers, {"reused", "fresh"}, "whether each call gets new pages");
    options.time("compute", shape.compute, "between layers");
    options.operation_rate(shape.operations_per_second);
    options.seed(shape.seed, "of the routing");
    if (options.applies(shape.layout == MoeLayout::tutel)) {
      options.real("capacity", shape.capacity,
                   fmt::format("Tutel's capacity factor (default {})", shape.capacity));
    }
    return [shape](const Config& config) { return moe(shape, config); };
  };
  return {"moe", read_options};
}

}  // namespace ratsim
