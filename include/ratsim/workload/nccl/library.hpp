#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/fabric/detail/topology.hpp"
#include "ratsim/workload/detail/rank_grid.hpp"
#include "ratsim/workload/nccl/nvls.hpp"
#include "ratsim/workload/nccl/ring.hpp"
#include "ratsim/workload/nccl/symmetric.hpp"
#include "ratsim/workload/nccl/tree.hpp"

namespace ratsim::nccl::detail {

/// Turns calls of NCCL into steps. Connections last from one call to the next.
class Library {
 public:
  /// NCCL's own memory lies from `start` up on every GPU.
  Library(Workload& workload, const Config& config, NcclBuffers buffers, TenantId tenant, Npa start)
      : workload_(&workload),
        costs_(config),
        bus_(bus_bandwidth(config)),
        topology_(config),
        pod_gpus_(config.scale_out.pod_gpus.value_or(max_gpus)),
        switch_gpus_(ratsim::detail::switch_gpus_for(Algorithm::in_switch, config)),
        buffers_(buffers),
        tenant_(tenant),
        barrier_flags_(Npa{} + ratsim::detail::round_up(start - Npa{}, sender_block)),
        connections_(workload.gpus(), start) {}

  /// Each GPU begins after its part of `after`, and the result says when it has ended.
  [[nodiscard]] Frontier add(const Call& call, Frontier after) {
    const bool to_each_peer = call.kind == CollectiveKind::all_to_all && buffers_ != NcclBuffers::symmetric;
    ratsim::detail::Rounds rounds(*workload_, tenant_, std::move(after));
    for (const GpuId gpu : call.gpus) {
      topology_.check(call.gpus.front(), gpu, Via::pod);
      rounds.compute(gpu, costs_.call + costs_.peer * (to_each_peer ? call.ranks() : 0));
    }
    if (buffers_ == NcclBuffers::symmetric) {
      rounds.stay_in_pod();
      add_symmetric(rounds, call, barrier_flags_ + flag_size * max_gpus * call.communicator);
      return std::move(rounds).frontier();
    }
    Frontier frontier = std::move(rounds).frontier();
    if (call.ranks() > 1) {
      to_each_peer ? add_sends(call, frontier) : add_collective(call, frontier);
    }
    return frontier;
  }

  /// Whether `add_message` can carry a send between the two.
  [[nodiscard]] bool connects(GpuId source, GpuId destination) const {
    return buffers_ != NcclBuffers::symmetric && source / pod_gpus_ == destination / pod_gpus_;
  }

  /// A send with its receive, which is taken to be posted in time. The result says when each has ended.
  [[nodiscard]] Frontier add_message(const Transfer& message, std::size_t communicator,
                                     const std::vector<Dependency>& after) {
    ratsim::detail::check_step_count(
        workload_->size() +
        steps_of_a_piece * static_cast<double>(message.bytes / layout_of(Protocol::simple).slot));
    Frontier frontier(workload_->gpus());
    frontier[message.source] = frontier[message.destination] = {
        workload_->add_delay({message.source, costs_.call + costs_.peer}, after)};
    add_send({communicator, std::min(pod_gpus_, workload_->gpus())}, message.source, message.destination,
             message.bytes, message.npa, frontier);
    return frontier;
  }

 private:
  struct Peers {
    std::size_t communicator;
    GpuId ranks;
  };

  /// A credit, the work, two stores, a fence and a flag; and the receiver's work.
  static constexpr double steps_of_a_piece = 7;

  /// The kernel's start is the first that `frontier` holds for the GPU.
  [[nodiscard]] ThreadBlock block_on(GpuId gpu, const Frontier& frontier) const {
    return {{workload_, &costs_, tenant_}, gpu, frontier[gpu].front().step};
  }

  void add_collective(const Call& call, Frontier& frontier) {
    const bool nvls = ratsim::detail::under_one_switch(call.gpus, switch_gpus_);
    const Machine machine{bus_, costs_.channels, nvls ? costs_.nvls_channels : 0, costs_.nvls_efficiency};
    const Choice choice = choose_for_collective(call.kind, call.ranks(), call.size, machine);
    if (choice.pattern == Pattern::nvls) {
      add_nvls(call, machine, choice, frontier);
    } else {
      choice.pattern == Pattern::ring ? add_ring(call, choice, frontier) : add_tree(call, choice, frontier);
    }
  }

  /// One channel's thread block on each rank, and its link to another.
  struct Channel {
    std::vector<ThreadBlock> blocks{};
    std::vector<Connection*> links{};

    void end(Frontier& frontier) const {
      for (const ThreadBlock& block : blocks) {
        block.end(frontier[block.gpu()]);
      }
    }
  };

  [[nodiscard]] Channel open_channel(const Call& call, std::uint32_t number, GpuId ahead,
                                     const Frontier& frontier) {
    Channel channel;
    for (GpuId rank = 0; rank < call.ranks(); ++rank) {
      channel.blocks.push_back(block_on(call.gpus[rank], frontier));
      channel.links.push_back(&connections_.between({call.communicator, true}, call.gpus[rank],
                                                    call.gpus[(rank + ahead) % call.ranks()], number));
    }
    return channel;
  }

  void add_ring(const Call& call, Choice choice, Frontier& frontier) {
    const RingKernel kernel(call, choice, buffers_ == NcclBuffers::registered);
    ratsim::detail::check_step_count(workload_->size() + steps_of_a_piece * kernel.pieces());
    for (std::uint32_t number = 0; number < choice.channels; ++number) {
      Channel channel = open_channel(call, number, 1, frontier);
      kernel.add_channel(number, channel.blocks, channel.links);
      channel.end(frontier);
    }
  }

  void add_tree(const Call& call, Choice choice, Frontier& frontier) {
    const TreeKernel kernel(call, choice);
    ratsim::detail::check_step_count(workload_->size() + steps_of_a_piece * kernel.pieces());
    for (std::uint32_t number = 0; number < choice.channels; ++number) {
      Channel up = open_channel(call, number, call.ranks() - 1, frontier);
      Channel down = open_channel(call, number, 1, frontier);
      kernel.add_channel(number, {up.blocks, up.links}, {down.blocks, down.links});
      up.end(frontier);
      down.end(frontier);
    }
  }

  void add_nvls(const Call& call, const Machine& machine, Choice choice, Frontier& frontier) {
    const Npa block = connections_.multicast_block(call.communicator, call.gpus,
                                                   NvlsKernel::block_size(call.ranks(), machine));
    const NvlsKernel kernel({workload_, &costs_, tenant_}, call, machine, choice.channels, block,
                            buffers_ == NcclBuffers::registered);
    ratsim::detail::check_step_count(workload_->size() + kernel.steps());
    for (std::uint32_t number = 0; number < choice.channels; ++number) {
      kernel.add_channel(number, frontier);
    }
  }

  /// An All-to-All is a send and a receive for each pair of ranks.
  void add_sends(const Call& call, Frontier& frontier) {
    const GpuId ranks = call.ranks();
    const std::uint64_t chunks =
        buffers_ == NcclBuffers::staged ? call.size / layout_of(Protocol::simple).slot : 0;
    ratsim::detail::check_step_count(workload_->size() +
                                     steps_of_a_piece * ranks * static_cast<double>(chunks + ranks));
    std::vector<Bytes> filled(ranks);
    for (GpuId from = 0; from < ranks; ++from) {
      for (GpuId to = 0; to < ranks; ++to) {
        const Bytes size = call.between(from, to);
        add_send({call.communicator, ranks}, call.gpus[from], call.gpus[to], size,
                 call.output_of(to) + filled[to], frontier);
        filled[to] += size;
      }
    }
  }

  void add_send(Peers peers, GpuId source, GpuId destination, Bytes size, Npa output, Frontier& frontier) {
    const std::uint32_t all = std::bit_ceil(costs_.channels);
    const Choice choice = choose_for_peer(peers.ranks, size, all);
    const bool local = source == destination;
    Primitive piece{.protocol = local ? Protocol::simple : choice.protocol,
                    .sharing = (peers.ranks * choice.channels + all - 1) / all};
    const bool direct = !local && buffers_ == NcclBuffers::registered && piece.protocol == Protocol::simple;
    for (std::uint32_t channel = 0; channel < choice.channels && size > 0_B; ++channel) {
      Connection* const link =
          local ? nullptr : &connections_.between({peers.communicator, false}, source, destination, channel);
      ThreadBlock sender = block_on(source, frontier);
      ThreadBlock receiver = block_on(destination, frontier);
      const Npa own_output = output + ratsim::detail::offset_of(size, choice.channels, channel);
      piece.direct = direct ? std::optional(own_output) : std::nullopt;
      for (Bytes left = share_of(size, choice.channels, channel); left > 0_B; left -= piece.payload) {
        piece.payload = local || direct ? left : std::min(left, layout_of(piece.protocol).slot_payload());
        if (!local) {
          piece.from = nullptr;
          piece.to = link;
          sender.add(piece);
        }
        piece.from = link;
        piece.to = nullptr;
        receiver.add(piece);
      }
      sender.end(frontier[source]);
      receiver.end(frontier[destination]);
    }
  }

  Workload* workload_;
  Costs costs_;
  double bus_;
  ratsim::detail::Topology topology_;
  GpuId pod_gpus_;
  std::optional<GpuId> switch_gpus_;
  NcclBuffers buffers_;
  TenantId tenant_;
  Npa barrier_flags_;
  Connections connections_;
};

}  // namespace ratsim::nccl::detail
