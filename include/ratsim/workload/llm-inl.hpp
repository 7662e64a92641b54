#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "ratsim/workload/collective_options.hpp"
#include "ratsim/workload/llm.hpp"
#include "ratsim/workload/llm/producer.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {

RATSIM_INLINE Workload llm(const Llm& shape, const Config& config) {
  Llm own = shape;
  // The experts of a recording are those that the roofline times.
  own.model.experts = shape.routing.experts.value_or(shape.model.experts);
  own.model.top_k = shape.routing.top_k.value_or(shape.model.top_k);
  if (own.model.experts > 0) {
    detail::checked_count("top_k", own.model.top_k, own.model.experts);
  }
  detail::checked_count("context", shape.context);
  if (const std::uint32_t window = shape.model.sliding_window; window > 0 && shape.context > window) {
    throw ConfigError(
        "context",
        fmt::format("is beyond the model's sliding window of {} tokens, which is not modelled", window));
  }
  detail::checked_count("kv_heads", shape.model.attention.kv_heads);
  return {shape.gpus, detail::LlmProducer(own, config)};
}

namespace detail {

inline void note_on_llm(OptionReader& options, const Llm& shape) {
  const Parallelism split(shape);
  if (!shape.tensor_parallel && shape.model.experts == 0 && split.tensor < std::min(split.stage_gpus, 8U)) {
    options.note(
        fmt::format("tp is {}, the most that divides both the GPUs of a stage and the heads", split.tensor));
  }
  if (split.layers < shape.model.layers) {
    options.note(
        fmt::format("{} of {} layers stand for all, and so does their cold start unless there is a warm-up",
                    split.layers, shape.model.layers));
  }
  if (const ExpertId experts = shape.model.experts; !shape.routing.experts && experts % split.expert != 0) {
    options.note(fmt::format("{} experts do not divide over {} GPUs, so spare copies make them {}", experts,
                             split.expert, (experts / split.expert + 1) * split.expert));
  }
}

}  // namespace detail

RATSIM_INLINE Generator llm_generator() {
  const auto read_options = [](OptionReader& options, const Recordings& files) -> Generator::Build {
    Llm shape;
    Moe experts{.layout = shape.layout};
    detail::read_experts(options, files, true, experts);
    shape = {.model = experts.model,
             .gpus = options.gpus(shape.gpus),
             .layout = experts.layout,
             .routing = experts.routing,
             .fp8_dispatch = experts.fp8_dispatch};
    options.choice("phase", shape.phase, {"decode", "prefill"}, "what the GPUs do");
    options.count("tp", shape.tensor_parallel,
                  "GPUs that split each matrix (default 1 with experts, else up to 8)");
    options.count("ep", shape.expert_parallel, "GPUs that share the experts (default a whole stage)");
    options.count("pp", shape.pipeline_parallel, "stages of the pipeline");
    options.count("tokens", shape.tokens,
                  "of each tensor-parallel group (default 32 in decode, 1024 in prefill)");
    options.count("context", shape.context, "tokens of a sequence");
    options.count("layers", shape.layers, "how many are run", "all");
    options.count("steps", shape.steps, "passes through the layers");
    options.choice("algorithm", shape.algorithm,
                   {detail::algorithm_names.begin(), detail::algorithm_names.end()},
                   "of the tensor-parallel collectives");
    detail::read_nccl_buffers(options, shape.algorithm, shape.nccl_buffers);
    options.count("prefill_gpus", shape.prefill_gpus, "the last GPUs, which only send KV caches");
    if (options.applies(shape.prefill_gpus > 0)) {
      options.count("output_tokens", shape.output_tokens,
                    "after which a sequence ends, and a new one's cache comes");
      options.bytes("footprint", shape.pool, "a GPU's pool");
    }
    options.seed(shape.seed, "of the routing and the migration");
    return [shape, &options](const Config& config) {
      detail::note_on_llm(options, shape);
      return llm(shape, config);
    };
  };
  return {.name = "llm", .read_options = read_options, .always_redraws = true};
}

}  // namespace ratsim
