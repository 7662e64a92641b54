#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/fabric/detail/path.hpp"
#include "ratsim/fabric/port.hpp"
#include "ratsim/sim/detail/network/packet.hpp"

namespace ratsim::detail {

/// The port that faces one receiver, with its credits. A packet's `time` is when it left its sender.
class SwitchEgressPort {
 public:
  explicit SwitchEgressPort(const Path& path) : unused_credits_(path.credits.value_or(0)) {}

  /// Credits come back in order.
  void give_back_credit(Picoseconds time) { credits_.push(time); }
  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }

  [[nodiscard]] Port& port() { return port_; }

  /// When the first waiting packet starts, if its credit is known.
  [[nodiscard]] Picoseconds next_start() const {
    return credits_.empty() ? never<Picoseconds> : std::max(credits_.front(), port_.free_at());
  }

  /// Passes what was waiting and then `packets`, as far as the known credits go. `arrive` gets each with
  /// the time at which it reaches the receiver. Returns the sum of the delays that credits caused requests.
  template <std::invocable<const Packet&, Picoseconds> Arrive>
  [[gnu::always_inline]] Picoseconds pass(std::span<const Packet> packets, const Path& path,
                                          Arrive&& arrive) {
    Port port = port_;
    Picoseconds credit_delay;
    if (!path.credits) {
      for (const Packet& packet : packets) {
        arrive(packet,
               port.pass(packet.time + path.to_far_port, path.hold(packet.header)) + path.from_far_port);
      }
    } else {
      for (waiting_.push(packets); !waiting_.empty(); waiting_.pop()) {
        const Packet& packet = waiting_.front();
        const Picoseconds credit = packet.header.is_reply() ? Picoseconds{} : take_credit();
        if (credit == never<Picoseconds>) {
          break;
        }
        const Picoseconds reached = packet.time + path.to_far_port;
        const Picoseconds hold = path.hold(packet.header);
        const Picoseconds left = port.pass(later(reached, credit), hold);
        const Picoseconds delay = left - without_credits_.pass(reached, hold);
        credit_delay += packet.header.is_reply() ? 0_ps : delay;
        arrive(packet, left + path.from_far_port);
      }
    }
    port_ = port;
    return credit_delay;
  }

 private:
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
  /// The same port as it would be with unlimited credits, for the round trip's `credits` part.
  Port without_credits_;
  std::uint32_t unused_credits_;
  Ring<Picoseconds> credits_;
  Ring<Packet> waiting_;
};

}  // namespace ratsim::detail
