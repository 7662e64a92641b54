#pragma once

#include <cstdint>
#include <span>

#include "ratsim/workload/nccl/call.hpp"
#include "ratsim/workload/nccl/thread_block.hpp"
#include "ratsim/workload/nccl/tuner.hpp"

namespace ratsim::nccl::detail {

/// NCCL's tree all-reduce, which within one domain is a chain. Sums go up to rank 0 while results come down,
/// each on half of a channel's threads.
class TreeKernel {
 public:
  /// By rank. A rank's link up leads to the rank before it, and its link down to the one after it.
  struct Direction {
    std::span<ThreadBlock> blocks;
    std::span<Connection* const> links;
  };

  TreeKernel(const Call& call, Choice choice)
      : call_(call), choice_(choice), chunk_(layout_of(choice.protocol).slot_payload()) {
    // Under LL128, chunks shrink until there are enough to fill the chain.
    const double wanted = 64 * (1 + 0.1 * call.ranks()) / call.ranks();
    while (choice.protocol == Protocol::ll128 && chunk_ > 32_KiB &&
           ratsim::detail::ratio(call.size.count(), (chunk_ * choice.channels).count()) <
               (chunk_ > 128_KiB ? wanted : wanted / 4)) {
      chunk_ = chunk_ / 2;
    }
  }

  /// No more than this many are sent.
  [[nodiscard]] double pieces() const {
    const std::uint64_t chunks = call_.size / chunk_ + choice_.channels;
    return static_cast<double>(chunks) * hops_of(call_.kind, call_.ranks());
  }

  void add_channel(std::uint32_t channel, const Direction& up, const Direction& down) const {
    const Range own = Range{.size = call_.size}.share(choice_.channels, channel);
    const GpuId last = call_.ranks() - 1;
    for (std::uint64_t loop = 0; own.step(chunk_, loop).size > 0_B; ++loop) {
      const auto handle = [&](ThreadBlock& block, Connection* from, Connection* to) {
        block.add({.protocol = choice_.protocol,
                   .payload = own.step(chunk_, loop).size,
                   .from = from,
                   .to = to,
                   .sharing = 2});
      };
      for (GpuId rank = last + 1; rank-- > 0;) {
        handle(up.blocks[rank], rank < last ? up.links[rank + 1] : nullptr,
               rank > 0 ? up.links[rank] : down.links[0]);
      }
      for (GpuId rank = 1; rank <= last; ++rank) {
        handle(down.blocks[rank], down.links[rank - 1], rank < last ? down.links[rank] : nullptr);
      }
    }
  }

 private:
  Call call_;
  Choice choice_;
  Bytes chunk_;
};

}  // namespace ratsim::nccl::detail
