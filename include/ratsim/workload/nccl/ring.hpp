#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ratsim/workload/detail/collective_phase.hpp"
#include "ratsim/workload/nccl/call.hpp"
#include "ratsim/workload/nccl/thread_block.hpp"
#include "ratsim/workload/nccl/tuner.hpp"

namespace ratsim::nccl::detail {

/// NCCL's ring kernels. Each channel takes its part of the buffer round the ranks, a chunk for each rank at a
/// time.
class RingKernel {
 public:
  RingKernel(const Call& call, Choice choice, bool registered)
      : call_(call),
        choice_(choice),
        sliced_(choice.protocol == Protocol::simple && call.kind != CollectiveKind::broadcast),
        direct_(choice.protocol == Protocol::simple && registered),
        chunk_(layout_of(choice.protocol).slot_payload() * chunk_slots()) {}

  /// No more than this many are sent.
  [[nodiscard]] double pieces() const {
    const GpuId owners = call_.kind == CollectiveKind::broadcast ? 1 : call_.ranks();
    const std::uint64_t loops = call_.size / (chunk_ * owners * choice_.channels) + 1;
    return static_cast<double>(loops) * owners * choice_.channels * hops_of(call_.kind, call_.ranks()) *
           (sliced_ ? 2 : 1);
  }

  /// `blocks` and `links` are by rank. A rank's link leads to the next.
  void add_channel(std::uint32_t channel, std::span<ThreadBlock> blocks,
                   std::span<Connection* const> links) const {
    const GpuId ranks = call_.ranks();
    std::vector<Range> chunks(call_.kind == CollectiveKind::broadcast ? 1 : ranks);
    for (std::uint64_t loop = 0; cut(channel, loop, chunks); ++loop) {
      const GpuId hops = hops_of(call_.kind, ranks);
      for (GpuId hop = 0; hop <= hops; ++hop) {
        for (GpuId owner = 0; owner < chunks.size(); ++owner) {
          const GpuId rank = (first_sender(owner) + hop) % ranks;
          const Npa output = call_.output_of((rank + 1) % ranks);
          handle(blocks[rank], chunks[owner],
                 {.from = hop > 0 ? links[(rank + ranks - 1) % ranks] : nullptr,
                  .to = hop < hops ? links[rank] : nullptr},
                 goes_direct(std::min(hop, hops - 1)) ? std::optional(output) : std::nullopt);
        }
      }
    }
  }

 private:
  [[nodiscard]] std::uint64_t chunk_slots() const { return sliced_ ? 4 : 1; }

  /// The chunks of one loop, by the rank that owns each. Returns whether there are any.
  [[nodiscard]] bool cut(std::uint32_t channel, std::uint64_t loop, std::span<Range> chunks) const {
    const auto owners = static_cast<GpuId>(chunks.size());
    const Range whole{.size = call_.size};
    for (GpuId owner = 0; owner < owners; ++owner) {
      chunks[owner] =
          call_.kind == CollectiveKind::all_reduce
              ? whole.share(choice_.channels, channel).step(chunk_ * owners, loop).share(owners, owner)
              : whole.share(owners, owner).share(choice_.channels, channel).step(chunk_, loop);
    }
    return chunks.front().size > 0_B;
  }

  /// A reduction ends at the chunk's owner, and a gather begins there.
  [[nodiscard]] GpuId first_sender(GpuId owner) const {
    if (call_.kind == CollectiveKind::broadcast) {
      return call_.root;
    }
    return call_.kind == CollectiveKind::all_gather ? owner : owner + 1;
  }

  /// Partial sums always go through the slots.
  [[nodiscard]] bool goes_direct(GpuId hop) const {
    return direct_ && call_.kind != CollectiveKind::reduce_scatter &&
           (call_.kind != CollectiveKind::all_reduce || hop + 1 >= call_.ranks());
  }

  /// Simple cuts a chunk into two slices, so that the next rank can start on the first.
  void handle(ThreadBlock& block, Range chunk, Primitive piece, std::optional<Npa> direct) const {
    const Bytes slice = sliced_ ? std::max(32_KiB, (chunk.size + 1_B) / 2) : chunk.size;
    piece.protocol = choice_.protocol;
    piece.slots = chunk.size > slice ? chunk_slots() / 2 : chunk_slots();
    for (std::uint64_t number = 0; chunk.step(slice, number).size > 0_B; ++number) {
      const Range own = chunk.step(slice, number);
      piece.payload = own.size;
      piece.direct = direct ? std::optional(*direct + own.offset) : std::nullopt;
      block.add(piece);
    }
  }

  Call call_;
  Choice choice_;
  bool sliced_;
  bool direct_;
  Bytes chunk_;
};

}  // namespace ratsim::nccl::detail
