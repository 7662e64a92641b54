#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/fabric/detail/path.hpp"
#include "ratsim/fabric/port.hpp"
#include "ratsim/sim/detail/flows.hpp"
#include "ratsim/sim/detail/packet.hpp"

namespace ratsim::detail {

/// Takes a packet, its flow and the time at which it reaches its receiver.
template <class T>
concept PacketSink = std::invocable<T&, const Packet&, const Flow&, Picoseconds>;

[[nodiscard]] inline bool is_reply(const Packet& packet, const Flow& flow) {
  return packet.sender != flow.source;
}

/// The port that faces one receiver, with its credits. A packet's `time` is when it left its sender.
class FarPort {
 public:
  explicit FarPort(const Path& path) : unused_credits_(path.credits.value_or(0)) {}

  /// Credits come back in order.
  void give_back_credit(Picoseconds time) { credits_.push(time); }
  [[nodiscard]] bool blocked() const { return !waiting_.empty(); }

  /// When the first waiting packet starts, if its credit is known.
  [[nodiscard]] Picoseconds next_start() const {
    return credits_.empty() ? never<Picoseconds> : std::max(credits_.front(), port_.free_at());
  }

  /// Passes what was waiting and then `packets`, as far as the known credits go.
  template <PacketSink Sink>
  void pass(std::span<const Packet> packets, const Path& path, const Flows& flows, Sink&& sink) {
    if (!path.credits) {
      Port port = port_;
      for (const Packet& packet : packets) {
        forward(port, packet, packet.time + path.to_far_port, path, flows[packet.flow], sink);
      }
      port_ = port;
      return;
    }
    for (const Packet& packet : packets) {
      waiting_.push(packet);
    }
    for (; !waiting_.empty(); waiting_.pop()) {
      const Packet& packet = waiting_.front();
      const Picoseconds credit = is_reply(packet, flows[packet.flow]) ? Picoseconds{} : take_credit();
      if (credit == never<Picoseconds>) {
        return;
      }
      forward(port_, packet, std::max(packet.time + path.to_far_port, credit), path, flows[packet.flow],
              sink);
    }
  }

 private:
  template <PacketSink Sink>
  static void forward(Port& port, const Packet& packet, Picoseconds ready, const Path& path, const Flow& flow,
                      Sink& sink) {
    const Picoseconds hold =
        is_reply(packet, flow) ? path.holds[packet.bytes] : path.request_hold(flow.op, packet.bytes);
    sink(packet, flow, port.pass(ready, hold) + path.from_far_port);
  }

  Picoseconds take_credit() {
    if (unused_credits_ > 0) {
      --unused_credits_;
      return {};
    }
    if (credits_.empty()) {
      return never<Picoseconds>;
    }
    const Picoseconds time = credits_.front();
    credits_.pop();
    return time;
  }

  Port port_;
  std::uint32_t unused_credits_;
  Ring<Picoseconds> credits_;
  Ring<Packet> waiting_;
};

}  // namespace ratsim::detail
