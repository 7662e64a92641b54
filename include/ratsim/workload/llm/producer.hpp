#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/workload/collective.hpp"
#include "ratsim/workload/detail/collective_phase.hpp"
#include "ratsim/workload/detail/moe_calls.hpp"
#include "ratsim/workload/llm/kernel_times.hpp"
#include "ratsim/workload/llm/kv_arrivals.hpp"
#include "ratsim/workload/moe.hpp"

namespace ratsim::detail {

/// Makes one layer of every stage at a time. The pipeline is full: in each *turn* every stage works on one of
/// as many micro-batches as there are stages, and then passes it on.
class LlmProducer {
 public:
  LlmProducer(const Llm& shape, const Config& config)
      : shape_(std::make_shared<const Llm>(shape)),
        config_(std::make_shared<const Config>(config)),
        split_(shape),
        stage_layers_((split_.layers + split_.stages - 1) / split_.stages),
        times_(shape, split_, config),
        arrivals_(shape, split_, kv_pool),
        frontier_(shape.gpus) {
    const double layers = 1.0 * checked_count("steps", shape.steps) * split_.stages * stage_layers_;
    check_step_count(layers * split_.workers * (4.0 * split_.tensor + 4), max_produced_steps);
    if (split_.expert > 1) {
      experts_ = std::make_shared<const Moe>(checked_moe(expert_shape()));
      chooser_.emplace(experts_->routing, experts_->model.experts, experts_->model.top_k, shape.seed);
      calls_.assign(split_.workers / split_.expert, MoeCalls(*experts_, std::max(config.mmu.page_size, 1_B)));
    }
  }

  bool operator()(Workload& workload) {
    const auto place = static_cast<std::uint32_t>(done_ % stage_layers_);
    const std::uint64_t turn = done_++ / stage_layers_;
    const StepId first = workload.size();
    if (place == 0) {
      arrivals_.begin_pass();
    }
    for (GpuId stage = 0; stage < split_.stages; ++stage) {
      add_layer(workload, stage, place);
    }
    if (place + 1 == stage_layers_ && split_.stages > 1) {
      pass_on(workload);
    }
    workload.add_section(split_.stages > 1 ? fmt::format("step {} turn {} layer {}", turn / split_.stages,
                                                         turn % split_.stages, place)
                                           : fmt::format("step {} layer {}", turn, first_layer() + place),
                         first);
    const double part = 1.0 * split_.layers / shape_->model.layers / stage_layers_;
    workload.count_tokens({part * split_.replicas() * split_.tokens, part / split_.stages,
                           std::exchange(computed_, 0_ps) / split_.workers});
    return done_ < std::uint64_t{shape_->steps} * split_.stages * stage_layers_;
  }

 private:
  // The experts' buffers start at 0.
  static constexpr Npa tensor_buffer = Npa{} + 1024_GiB;
  static constexpr Npa stage_buffer = Npa{} + 1536_GiB;
  static constexpr Npa kv_pool = Npa{} + 2048_GiB;

  [[nodiscard]] std::uint32_t first_layer() const { return shape_->model.layers - split_.layers; }
  [[nodiscard]] Bytes activations() const { return 2_B * shape_->model.hidden * split_.tokens; }

  /// With spare copies, if the model's experts do not divide over the GPUs.
  [[nodiscard]] Moe expert_shape() const {
    Moe moe{.model = shape_->model,
            .gpus = split_.expert,
            .tokens = (split_.tokens + split_.tensor - 1) / split_.tensor,
            .layers = split_.layers,
            .steps = shape_->steps,
            .layout = shape_->layout,
            .routing = shape_->routing,
            .fp8_dispatch = shape_->fp8_dispatch};
    moe.model.experts = (moe.model.experts + split_.expert - 1) / split_.expert * split_.expert;
    return moe;
  }

  void compute(Workload& workload, GpuId gpu, Picoseconds time) {
    check_time(time);
    computed_ += time;
    frontier_[gpu] = {Dependency(workload.add_delay({gpu, time}, frontier_[gpu])).immediately()};
  }

  void compute_on_stage(Workload& workload, GpuId stage, Picoseconds time) {
    for (GpuId rank = 0; rank < split_.stage_gpus; ++rank) {
      compute(workload, stage * split_.stage_gpus + rank, time);
    }
  }

  void among_ranks(Workload& workload, GpuId stage, CollectiveKind kind) {
    if (split_.tensor > 1) {
      frontier_ = add_collective(workload,
                                 {.kind = kind,
                                  .size = activations(),
                                  .algorithm = shape_->algorithm,
                                  .groups = split_.tensor_groups(stage),
                                  .npa = tensor_buffer,
                                  .tenant = shape_->tenant,
                                  .nccl_buffers = shape_->nccl_buffers},
                                 *config_, std::move(frontier_));
    }
  }

  void add_layer(Workload& workload, GpuId stage, std::uint32_t place) {
    if (Bytes(place) >= share_of(Bytes(split_.layers), split_.stages, stage)) {
      // A step may wait only for the part before its own, so an idle stage has one in each.
      compute_on_stage(workload, stage, 0_ps);
      return;
    }
    const auto layer = static_cast<std::uint32_t>(
        first_layer() + offset_of(Bytes(split_.layers), split_.stages, stage).count() + place);
    const bool dense = layer < shape_->model.dense_layers;
    const Picoseconds mlp = dense ? times_.dense : times_.split_experts;
    const bool dispatches = !dense && experts_;
    const Picoseconds own_experts =
        times_.before_dispatch + times_.experts(0, 1.0 * shape_->model.experts / split_.expert);
    arrivals_.add_layer(workload, stage, place, frontier_,
                        times_.attention + (dispatches ? own_experts : mlp));
    compute_on_stage(workload, stage, times_.attention);
    among_ranks(workload, stage, dispatches ? CollectiveKind::reduce_scatter : CollectiveKind::all_reduce);
    compute_on_stage(workload, stage, dispatches ? times_.before_dispatch : mlp);
    for (GpuId gpu = 0; dispatches && gpu < split_.stage_gpus; gpu += split_.expert) {
      add_experts(workload, stage * split_.stage_gpus + gpu, layer - shape_->model.dense_layers);
    }
    among_ranks(workload, stage, dispatches ? CollectiveKind::all_gather : CollectiveKind::all_reduce);
  }

  void add_experts(Workload& workload, GpuId first, std::uint32_t layer) {
    MoeCalls& calls = calls_[first / split_.expert];
    const auto call = [&](bool combine) {
      Rounds rounds(workload, shape_->tenant, std::move(frontier_));
      rounds.count_gpus_from(first);
      calls.add(rounds, combine);
      frontier_ = std::move(rounds).frontier();
    };
    calls.route(chooser_->choose(layer, std::size_t{experts_->gpus} * experts_->tokens));
    call(false);
    for (GpuId rank = 0; rank < split_.expert; ++rank) {
      compute(workload, first + rank,
              times_.experts(static_cast<double>(calls.expert_tokens(rank)), calls.busy_experts(rank)));
    }
    call(true);
  }

  /// The last stage sends the first only the numbers of the new tokens.
  void pass_on(Workload& workload) {
    Rounds rounds(workload, shape_->tenant, std::move(frontier_));
    for (GpuId gpu = 0; gpu < split_.workers; ++gpu) {
      const bool last = gpu + split_.stage_gpus >= split_.workers;
      rounds.send({.source = gpu,
                   .destination = (gpu + split_.stage_gpus) % split_.workers,
                   .npa = stage_buffer,
                   .bytes = last ? 4_B * split_.tokens
                                 : share_of(activations(), split_.tensor, gpu % split_.tensor)});
    }
    rounds.end_round();
    frontier_ = std::move(rounds).frontier();
  }

  std::shared_ptr<const Llm> shape_;
  std::shared_ptr<const Config> config_;
  Parallelism split_;
  std::uint32_t stage_layers_;
  KernelTimes times_;
  KvArrivals arrivals_;
  std::shared_ptr<const Moe> experts_;  // null unless they are dispatched to; the next two point into it
  std::optional<ExpertChooser> chooser_;
  std::vector<MoeCalls> calls_;
  Frontier frontier_;
  std::uint64_t done_ = 0;
  Picoseconds computed_;
};

}  // namespace ratsim::detail
