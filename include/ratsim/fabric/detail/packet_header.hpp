#pragma once

#include <cstddef>
#include <cstdint>

#include "ratsim/core/address.hpp"

namespace ratsim::detail {

/// A packet's small fields in one word, which moves through the engine in a register.
class PacketHeader {
 public:
  constexpr PacketHeader() = default;
  constexpr explicit PacketHeader(std::uint64_t bits) : bits_(bits) {}
  constexpr PacketHeader(std::uint32_t flow, GpuId peer, Op op, TenantId tenant)
      : bits_(flow | (std::uint64_t{peer} << peer_shift) | (op == Op::load ? load : 0) |
              (op == Op::atomic ? atomic : 0) | (op == Op::translate ? translate : 0) |
              (tenant != 0 ? tenanted : 0)) {}

  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }
  [[nodiscard]] constexpr std::uint32_t flow() const { return static_cast<std::uint32_t>(bits_ & flow_mask); }
  /// The receiver until the packet has left its sender, and the sender from then on.
  [[nodiscard]] constexpr GpuId peer() const { return static_cast<GpuId>((bits_ & peer_mask) >> peer_shift); }
  [[nodiscard]] constexpr Bytes bytes() const { return Bytes(bits_ >> bytes_shift); }
  [[nodiscard]] constexpr bool is_store() const { return (bits_ & (load | atomic | reply)) == 0; }
  /// It belongs to a multicast, and `flow` is then a number of the `SwitchUnit`.
  [[nodiscard]] constexpr bool in_switch() const { return (bits_ & switched) != 0; }
  [[nodiscard]] constexpr bool is_unicast_store() const {
    return (bits_ & (load | atomic | reply | switched)) == 0;
  }
  /// Whether its flow has a tenant other than 0.
  [[nodiscard]] constexpr bool has_tenant() const { return (bits_ & tenanted) != 0; }
  /// Or translate-only, which carries no payload either.
  [[nodiscard]] constexpr bool is_load() const { return (bits_ & load) != 0; }
  [[nodiscard]] constexpr bool is_translate() const { return (bits_ & translate) == translate; }
  [[nodiscard]] constexpr bool is_reply() const { return (bits_ & reply) != 0; }
  [[nodiscard]] constexpr Op op() const {
    if (is_store()) {
      return Op::store;
    }
    if (is_translate()) {
      return Op::translate;
    }
    return is_load() ? Op::load : Op::atomic;
  }
  /// Twice the byte count, plus one for a load's request, which does not carry those bytes.
  [[nodiscard]] constexpr std::size_t size_class() const { return bits_ >> (bytes_shift - 1); }

  /// For a header that has no byte count yet.
  [[nodiscard]] constexpr PacketHeader with_bytes(Bytes bytes) const {
    return PacketHeader(bits_ | (bytes.count() << bytes_shift));
  }
  [[nodiscard]] constexpr PacketHeader with_peer(GpuId peer) const {
    return PacketHeader((bits_ & ~peer_mask) | (std::uint64_t{peer} << peer_shift));
  }
  [[nodiscard]] constexpr PacketHeader as_multicast(std::uint32_t number) const {
    return PacketHeader((bits_ & ~flow_mask) | switched | number);
  }
  [[nodiscard]] constexpr PacketHeader as_reply() const { return PacketHeader((bits_ & ~load) | reply); }

  /// Which port of a split station a request came in by.
  [[nodiscard]] constexpr PacketHeader with_port(std::uint32_t port) const {
    return PacketHeader(bits_ | (std::uint64_t{port} << port_shift));
  }
  [[nodiscard]] constexpr std::uint32_t port() const { return (bits_ >> port_shift) & 3U; }

 private:
  static constexpr std::uint64_t switched = std::uint64_t{1} << 31U;
  static constexpr std::uint64_t flow_mask = switched - 1;
  static constexpr unsigned peer_shift = 32;
  static constexpr unsigned bytes_shift = 48;
  static constexpr std::uint64_t peer_mask = std::uint64_t{0x3ff} << peer_shift;
  static constexpr unsigned port_shift = 42;
  static constexpr std::uint64_t load = std::uint64_t{1} << (bytes_shift - 1);
  static constexpr std::uint64_t atomic = load >> 1U;
  static constexpr std::uint64_t translate = load | atomic;
  static constexpr std::uint64_t reply = load >> 2U;
  static constexpr std::uint64_t tenanted = load >> 3U;

  std::uint64_t bits_ = 0;
};

}  // namespace ratsim::detail
