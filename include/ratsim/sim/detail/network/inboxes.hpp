#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ratsim/core/detail/index_set.hpp"
#include "ratsim/sim/detail/network/packet_list.hpp"

namespace ratsim::detail {

/// Orders the packets of one plane and one epoch by receiver and time. All planes reuse it, so it stays in
/// the cache. Packets are expected nearly in order, though any order is handled.
class Inboxes {
 public:
  explicit Inboxes(GpuId gpus) : boxes_(gpus), used_(gpus), disordered_(gpus) {}

  [[gnu::always_inline]] void add(GpuId sender, const Packet& packet) {
    const Picoseconds time = packet.time;
    const PacketHeader header = packet.header;
    Box& box = boxes_[header.peer()];
    add_latest(sender, time, packet.npa, header);
    if (time > box.last_time || (time == box.last_time && sender > box.last_sender)) [[likely]] {
      box.last_time = time;
      box.last_sender = sender;
    } else {
      settle(header.peer());
    }
  }

  /// For a packet that is known to be the latest so far. Call `refresh` after a series of these.
  [[gnu::always_inline]] void add_latest(GpuId sender, Picoseconds time, Npa npa, PacketHeader header) {
    Packet& place = boxes_[header.peer()].packets.append();
    prefetch_after(place, 96);
    place.time = time;
    place.npa = npa;
    place.header = header.with_peer(sender);
  }

  void refresh() {
    for (GpuId receiver = 0; receiver < boxes_.size(); ++receiver) {
      if (boxes_[receiver].packets.stored() > 0) {
        note_last(receiver);
      }
    }
  }

  /// Starts a pattern. Every packet from here on is later than those so far.
  void mark() {
    sort_disordered();
    for (Box& box : boxes_) {
      box.marked = box.packets.stored();
    }
  }

  void repeat_since_mark(std::uint64_t copies, Shift shift) {
    for (Box& box : boxes_) {
      box.packets.repeat(box.marked, copies, shift);
    }
  }

  /// Visits each receiver that has packets, and empties its box.
  template <std::invocable<GpuId, PacketList&> Visit>
  void take_all(Visit&& visit) {
    sort_disordered();
    used_.for_each([&](GpuId receiver) {
      Box& box = boxes_[receiver];
      visit(receiver, box.packets);
      box.packets.clear();
      box.last_time = never<Picoseconds>;
      used_.erase(receiver);
    });
  }

 private:
  struct Box {
    PacketList packets;
    // `never` while the box is empty, so that its first packet is noticed by the test for order.
    Picoseconds last_time = never<Picoseconds>;
    GpuId last_sender = 0;
    std::size_t marked = 0;
  };

  // Insertion stops here and a full sort takes over, or a thousand senders into one port would be quadratic.
  static constexpr std::size_t longest_insertion = 16;

  [[gnu::noinline]] void settle(GpuId receiver) {
    const std::span<Packet> packets = boxes_[receiver].packets.tail();
    const Packet packet = packets.back();
    std::size_t at = packets.size() - 1;
    for (; at > 0 && packet.before(packets[at - 1]); --at) {
      if (packets.size() - at > longest_insertion) {
        disordered_.insert(receiver);
        break;
      }
      packets[at] = packets[at - 1];
    }
    packets[at] = packet;
    note_last(receiver);
  }

  void note_last(GpuId receiver) {
    Box& box = boxes_[receiver];
    used_.insert(receiver);
    box.last_time = box.packets.tail().back().time;
    box.last_sender = box.packets.tail().back().header.peer();
  }

  void sort_disordered() {
    disordered_.for_each([&](GpuId receiver) {
      std::ranges::sort(boxes_[receiver].packets.tail(),
                        [](const Packet& a, const Packet& b) { return a.before(b); });
      disordered_.erase(receiver);
    });
  }

  std::vector<Box> boxes_;
  IndexSet used_;
  IndexSet disordered_;
};

}  // namespace ratsim::detail
