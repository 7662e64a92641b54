#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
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
  /// The port's state during a batch, which a hot loop can keep in registers and may also throw away.
  struct Progress {
    Port port;
    /// The same port as it would be with unlimited credits, for the round trip's `credits` part.
    Port without_credits;
    std::size_t credits_used = 0;
    Picoseconds credit_delay{};
  };

  explicit SwitchEgressPort(const Path& path)
      : unused_credits_(path.credits.value_or(0)), limited_(path.credits.has_value()) {}

  /// Credits come back in order.
  void give_back_credit(Picoseconds time) { credits_.push(time); }
  template <std::invocable<std::size_t> TimeOf>
  void give_back_credits(std::size_t count, TimeOf time_of) {
    credits_.push_each(count, time_of);
  }
  /// How many requests can pass before a further credit has to be known.
  [[nodiscard]] std::size_t credits_known() const {
    return limited_ ? unused_credits_ + credits_.size() : SIZE_MAX;
  }
  void prefetch() const {
    credits_.prefetch();
    waiting_.prefetch();
  }
  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }

  /// When the first waiting packet starts, if its credit is known.
  [[nodiscard]] Picoseconds next_start() const {
    return credits_.empty() ? never<Picoseconds> : std::max(credits_.front(), port_.free_at());
  }

  [[nodiscard]] Progress begin() const { return {port_, without_credits_}; }

  /// Returns when a request leaves. With `Limited` credits, one must be known.
  template <bool Limited>
  [[gnu::always_inline]] Picoseconds pass_request(Progress& progress, Picoseconds reached,
                                                  Picoseconds hold) const {
    if constexpr (Limited) {
      const std::size_t number = progress.credits_used++;
      const Picoseconds credit =
          number < unused_credits_ ? Picoseconds{} : credits_[number - unused_credits_];
      const Picoseconds left = progress.port.pass(later(reached, credit), hold);
      progress.credit_delay += left - progress.without_credits.pass(reached, hold);
      return left;
    } else {
      return progress.port.pass(reached, hold);
    }
  }

  void end(const Progress& progress) {
    port_ = progress.port;
    without_credits_ = progress.without_credits;
    const std::size_t unused = std::min(unused_credits_, progress.credits_used);
    unused_credits_ -= unused;
    if (progress.credits_used > unused) {
      credits_.pop(progress.credits_used - unused);
    }
  }

  /// Passes what was waiting and then `packets`, as far as the known credits go. `arrive` gets each with
  /// the time at which it reaches the receiver. Returns the sum of the delays that credits caused requests.
  template <std::invocable<const Packet&, Picoseconds> Arrive>
  [[gnu::always_inline]] Picoseconds pass(std::span<const Packet> packets, const Path& path,
                                          Arrive&& arrive) {
    Progress progress = begin();
    if (!limited_) {
      pass_leading<false>(progress, packets, path, arrive);
    } else {
      for (bool all = true; all && !waiting_.empty();) {
        const std::span<const Packet> block = waiting_.front_block();
        const std::size_t passed = pass_leading<true>(progress, block, path, arrive);
        waiting_.pop(passed);
        all = passed == block.size();
      }
      const std::size_t passed = waiting_.empty() ? pass_leading<true>(progress, packets, path, arrive) : 0;
      if (passed < packets.size()) {
        waiting_.push(packets.subspan(passed));
      }
    }
    end(progress);
    return progress.credit_delay;
  }

 private:
  template <bool Limited, std::invocable<const Packet&, Picoseconds> Arrive>
  [[gnu::always_inline]] std::size_t pass_leading(Progress& progress, std::span<const Packet> packets,
                                                  const Path& path, Arrive& arrive) const {
    const std::size_t credits = credits_known();
    const Picoseconds to_port = path.to_far_port;
    const Picoseconds from_port = path.from_far_port;
    for (const Packet& packet : packets) {
      const Picoseconds hold = path.hold(packet.header);
      if (Limited && packet.header.is_reply()) [[unlikely]] {
        progress.without_credits.pass(packet.time + to_port, hold);
        arrive(packet, progress.port.pass(packet.time + to_port, hold) + from_port);
      } else if (Limited && progress.credits_used == credits) {
        return static_cast<std::size_t>(&packet - packets.data());
      } else {
        arrive(packet, pass_request<Limited>(progress, packet.time + to_port, hold) + from_port);
      }
    }
    return packets.size();
  }

  Port port_;
  Port without_credits_;
  std::size_t unused_credits_;
  bool limited_;
  Ring<Picoseconds> credits_;
  Ring<Packet> waiting_;
};

}  // namespace ratsim::detail
