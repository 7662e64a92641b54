#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/workload/chakra/layout.hpp"
#include "ratsim/workload/chakra/options.hpp"
#include "ratsim/workload/detail/phased_collective.hpp"
#include "ratsim/workload/nccl/library.hpp"

namespace ratsim::chakra::detail {

/// Turns a trace's messages and collectives into steps, in the order in which it is given them.
class CallSteps {
 public:
  /// The step that ends a send, and the one whose delivery the receive waits for.
  struct Sent {
    StepId end;
    StepId arrival;
  };

  CallSteps(const PodGraph& graph, const Matches& matches, const Options& options, const Config& config)
      : graph_(&graph),
        matches_(&matches),
        options_(&options),
        config_(&config),
        layout_(matches, graph.gpus(), config.mmu.page_size, options.fresh_buffers),
        workload_(graph.gpus()) {}

  [[nodiscard]] Workload& workload() { return workload_; }

  /// A step that only gathers others, and so pays no step latency.
  StepId join(GpuId gpu, std::vector<Dependency> after) {
    std::ranges::transform(after, after.begin(), &Dependency::immediately);
    return workload_.add_delay({.gpu = gpu}, after);
  }

  [[nodiscard]] Sent add_message(const Message& message, const std::vector<Dependency>& after) {
    const std::optional<Npa> recorded = recorded_output(message.receive);
    const Transfer moved{.source = message.send.gpu,
                         .destination = message.receive.gpu,
                         .npa = recorded ? *recorded : layout_.place(message),
                         .bytes = message.size,
                         .tenant = options_->tenant};
    if (options_->algorithm != Algorithm::nccl || !library().connects(moved.source, moved.destination)) {
      const StepId step = workload_.add(moved, after);
      return {step, step};
    }
    // All messages share one communicator, which no group has.
    const Frontier ends = library().add_message(moved, matches_->grids.size(), after);
    const StepId arrival = join(moved.destination, ends[moved.destination]);
    return {join(moved.source, ends[moved.source]), arrival};
  }

  /// Returns the step that ends it for each member.
  [[nodiscard]] std::vector<StepId> add_collective(const CollectiveCall& call, Frontier after) {
    if (!call.kind) {
      return std::vector(call.members.size(), add_barrier(call, after));
    }
    const Buffers buffers = buffers_of(call);
    Frontier last = options_->algorithm == Algorithm::nccl ? add_nccl(call, buffers, std::move(after))
                                                           : add_phases(call, buffers, std::move(after));
    std::vector<StepId> ends;
    ends.reserve(call.members.size());
    for (const Place member : call.members) {
      ends.push_back(join(member.gpu, std::move(last[member.gpu])));
    }
    return ends;
  }

 private:
  struct Buffers {
    Npa output;
    /// Also the input of the algorithms that load it.
    Npa scratch;
    /// Each member's own output, if the trace has them.
    std::vector<Npa> outputs{};
  };

  /// Empty if the trace has none, or if new pages are asked for.
  [[nodiscard]] std::optional<Npa> recorded_output(Place place) const {
    return options_->fresh_buffers ? std::nullopt : graph_->node(place).output;
  }

  /// Where one address must serve all members, as in the switch, the first member's does.
  [[nodiscard]] Buffers buffers_of(const CollectiveCall& call) {
    const Npa placed = layout_.place(call);
    Buffers buffers{placed, placed + ratsim::detail::round_up(call.size, config_->mmu.page_size)};
    if (const std::optional<Npa> first = recorded_output(call.members.front())) {
      buffers.output = *first;
      if (options_->algorithm >= Algorithm::nccl && call.kind != CollectiveKind::all_to_all) {
        buffers.scratch = graph_->node(call.members.front()).input.value_or(buffers.scratch);
      }
      for (const Place member : call.members) {
        buffers.outputs.push_back(recorded_output(member).value_or(*first));
      }
    }
    return buffers;
  }

  [[nodiscard]] GpuId root_of(const CollectiveCall& call) const {
    const GpuId root = graph_->node(call.members.front()).root.value_or(0);
    if (root >= call.members.size()) {
      throw InputError(
          fmt::format("the root is rank {}, but its group has {} GPUs", root, call.members.size()));
    }
    return root;
  }

  [[nodiscard]] StepId add_barrier(const CollectiveCall& call, const Frontier& after) {
    std::vector<Dependency> arrived;
    arrived.reserve(call.members.size());
    for (const Place member : call.members) {
      arrived.emplace_back(workload_.add_delay({.gpu = member.gpu}, after[member.gpu]));
    }
    return join(call.members.front().gpu, std::move(arrived));
  }

  [[nodiscard]] Frontier add_phases(const CollectiveCall& call, const Buffers& buffers, Frontier after) {
    const ratsim::detail::RankGrid& grid = matches_->grids[call.group];
    ratsim::detail::Rounds rounds(workload_, options_->tenant, std::move(after));
    for (std::size_t at = 0; at < buffers.outputs.size(); ++at) {
      rounds.relocate(call.members[at].gpu, buffers.output, call.size, buffers.outputs[at]);
    }
    ratsim::detail::PhasedCollective phases(rounds, grid, buffers.output, buffers.scratch,
                                            ratsim::detail::switch_gpus_for(options_->algorithm, *config_));
    if (call.inputs.empty()) {
      phases.add(*call.kind, call.size, call.members[root_of(call)].gpu);
    } else {
      std::vector<Bytes> inputs(grid.size());
      for (std::size_t at = 0; at < inputs.size(); ++at) {
        inputs[grid.place_of(call.members[at].gpu)] = call.inputs[at];
      }
      phases.add_all_to_all(std::move(inputs));
    }
    return std::move(rounds).frontier();
  }

  [[nodiscard]] nccl::detail::Library& library() {
    if (!nccl_) {
      // No GPU has this much memory, so NCCL's own blocks lie clear of the trace's buffers.
      nccl_.emplace(workload_, *config_, options_->nccl_buffers, options_->tenant, Npa{} + 16384_GiB);
    }
    return *nccl_;
  }

  [[nodiscard]] Frontier add_nccl(const CollectiveCall& call, const Buffers& buffers, Frontier after) {
    Group group(call.members.size());
    std::ranges::transform(call.members, group.begin(), &Place::gpu);
    return library().add({*call.kind, group, call.size, root_of(call), buffers.scratch, buffers.output,
                          call.inputs, call.group, buffers.outputs},
                         std::move(after));
  }

  const PodGraph* graph_;
  const Matches* matches_;
  const Options* options_;
  const Config* config_;
  BufferLayout layout_;
  Workload workload_;
  std::optional<nccl::detail::Library> nccl_;
};

}  // namespace ratsim::chakra::detail
