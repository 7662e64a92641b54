#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <vector>

#include "ratsim/core/detail/index_set.hpp"
#include "ratsim/sim/detail/packet.hpp"

namespace ratsim::detail {

/// Orders the packets of one plane and one epoch by receiver and time. All planes reuse it, so it stays in
/// the cache. Packets are expected nearly in order, though any order is handled.
class Inboxes {
 public:
  explicit Inboxes(GpuId gpus) : boxes_(gpus), used_(gpus), disordered_(gpus) {}

  void add(GpuId receiver, const Packet& packet) {
    std::vector<Packet>& box = boxes_[receiver];
    const bool in_order = !box.empty() && !packet.before(box.back());
    box.push_back(packet);
    if (!in_order) [[unlikely]] {
      settle(receiver);
    }
  }

  /// Visits each receiver that has packets, and empties its box.
  template <std::invocable<GpuId, std::span<const Packet>> Visit>
  void take_all(Visit&& visit) {
    disordered_.for_each([&](GpuId receiver) {
      std::sort(boxes_[receiver].begin(), boxes_[receiver].end(),
                [](const Packet& a, const Packet& b) { return a.before(b); });
      disordered_.erase(receiver);
    });
    used_.for_each([&](GpuId receiver) {
      visit(receiver, std::span<const Packet>(boxes_[receiver]));
      boxes_[receiver].clear();
      used_.erase(receiver);
    });
  }

 private:
  // Insertion stops here and a full sort takes over, or a thousand senders into one port would be quadratic.
  static constexpr std::size_t longest_insertion = 16;

  void settle(GpuId receiver) {
    used_.insert(receiver);
    std::vector<Packet>& box = boxes_[receiver];
    const Packet packet = box.back();
    std::size_t at = box.size() - 1;
    for (; at > 0 && packet.before(box[at - 1]); --at) {
      if (box.size() - at > longest_insertion) {
        disordered_.insert(receiver);
        break;
      }
      box[at] = box[at - 1];
    }
    box[at] = packet;
  }

  std::vector<std::vector<Packet>> boxes_;
  IndexSet used_;
  IndexSet disordered_;
};

}  // namespace ratsim::detail
