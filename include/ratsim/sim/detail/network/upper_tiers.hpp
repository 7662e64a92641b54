#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "ratsim/core/detail/min_heap.hpp"
#include "ratsim/fabric/detail/tiers.hpp"
#include "ratsim/sim/detail/network/inboxes.hpp"
#include "ratsim/sim/detail/source/sender.hpp"

namespace ratsim::detail {

/// Takes one plane's packets through its tiers. A packet comes out as if it had left its sender that much
/// later, so the rest of its way is the usual one.
class UpperTiers {
 public:
  explicit UpperTiers(Tiers tiers) : tiers_(std::move(tiers)), up_(tiers_.size()), down_(tiers_.size()) {}

  [[nodiscard]] bool exist() const { return !up_.empty(); }
  [[nodiscard]] Picoseconds latency(GpuId a, GpuId b) const { return tiers_.latency(a, b); }

  /// The earliest time of a packet that is still here.
  [[nodiscard]] Picoseconds next_time() const {
    Picoseconds first = first_of(arrived_);
    for (std::size_t level = 0; level < up_.size(); ++level) {
      first = std::min({first, first_of(up_[level]), first_of(down_[level])});
    }
    return first;
  }

  /// Takes the epoch's packets that cross a tier out of `inboxes`, and puts in those that are through.
  [[gnu::noinline]] void pass(SendContext& context, Inboxes& inboxes) {
    const Picoseconds horizon = context.known + context.path.local;
    divert(inboxes);
    for (std::size_t level = 0; level < up_.size(); ++level) {
      take_due(up_[level], horizon, [&](Crossing crossing) { go_up(level, crossing); });
    }
    for (std::size_t level = down_.size(); level-- > 0;) {
      take_due(down_[level], horizon, [&](Crossing crossing) {
        crossing.packet.time =
            tiers_.pass_down(level, crossing.receiver, crossing.packet.time, crossing.packet.header);
        (level > 0 ? down_[level - 1] : arrived_).push(crossing);
      });
    }
    take_due(arrived_, horizon, [&](const Crossing& crossing) {
      const PacketHeader header = crossing.packet.header;
      (header.is_reply() ? context.reply_time : context.tier_time) += crossing.packet.time - crossing.sent;
      if (header.is_store() || header.is_translate()) {
        context.reply_time += latency(header.peer(), crossing.receiver);
      }
      put_back(crossing, inboxes);
    });
  }

 private:
  struct Crossing {
    Packet packet;
    Picoseconds sent;
    GpuId receiver;

    [[nodiscard]] bool before(const Crossing& other) const { return packet.before(other.packet); }
  };

  using Queue = MinHeap<Crossing>;

  [[nodiscard]] static Picoseconds first_of(const Queue& queue) {
    return queue.empty() ? never<Picoseconds> : queue.top().packet.time;
  }

  template <std::invocable<const Crossing&> Take>
  static void take_due(Queue& queue, Picoseconds horizon, Take&& take) {
    for (; first_of(queue) < horizon; queue.pop()) {
      take(queue.top());
    }
  }

  static void put_back(const Crossing& crossing, Inboxes& inboxes) {
    const Packet& packet = crossing.packet;
    inboxes.add(packet.header.peer(), {packet.time, packet.npa, packet.header.with_peer(crossing.receiver)});
  }

  void divert(Inboxes& inboxes) {
    direct_.clear();
    inboxes.take_all([&](GpuId receiver, const PacketList& list) {
      for (const Packet& packet : list.unfold(0, never<Picoseconds>, unfolded_)) {
        if (tiers_.crossed(packet.header.peer(), receiver) > 0) {
          up_.front().push({packet, packet.time, receiver});
        } else {
          direct_.push_back({packet, packet.time, receiver});
        }
      }
    });
    for (const Crossing& crossing : direct_) {
      put_back(crossing, inboxes);
    }
  }

  void go_up(std::size_t level, Crossing crossing) {
    const GpuId sender = crossing.packet.header.peer();
    crossing.packet.time = tiers_.pass_up(level, sender, crossing.packet.time, crossing.packet.header);
    if (tiers_.crossed(sender, crossing.receiver) > level + 1) {
      up_[level + 1].push(crossing);
    } else {
      crossing.packet.time += latency(sender, crossing.receiver);
      down_[level].push(crossing);
    }
  }

  Tiers tiers_;
  std::vector<Queue> up_;
  std::vector<Queue> down_;
  Queue arrived_;
  std::vector<Crossing> direct_;
  Buffer<Packet> unfolded_;
};

}  // namespace ratsim::detail
