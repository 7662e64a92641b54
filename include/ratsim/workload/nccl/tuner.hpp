#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "ratsim/core/config.hpp"
#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/nccl/protocol.hpp"

// How NCCL 2.30 chooses a protocol and its channels within one NVLink domain. The constants are NCCL's own.
namespace ratsim::nccl::detail {

struct Choice {
  Protocol protocol = Protocol::ll;
  std::uint32_t channels = 1;

  friend bool operator==(const Choice&, const Choice&) = default;
};

/// How often a piece is passed on in a ring.
[[nodiscard]] constexpr GpuId hops_of(CollectiveKind kind, GpuId ranks) {
  return (ranks - 1) * (kind == CollectiveKind::all_reduce ? 2 : 1);
}

/// The payload that a GPU's links carry, in bytes a microsecond.
[[nodiscard]] inline double bus_bandwidth(const Config& config) {
  const auto request = static_cast<double>(config.fabric.request_size.count());
  return static_cast<double>(config.fabric.link_bandwidth.count()) / 8e6 * config.pod.stations *
         config.fabric.efficiency.value() * request /
         (request + static_cast<double>(config.fabric.header_size.count()));
}

/// The protocol is the one that NCCL's own formula expects to be quickest, whether or not it is.
[[nodiscard]] inline Choice choose_for_ring(CollectiveKind kind, GpuId ranks, Bytes size, double bus,
                                            std::uint32_t channels) {
  struct Expected {
    double base_us;
    double hop_us;
    double share_of_bus;
    /// The least that is worth a channel.
    std::uint64_t bytes;
  };
  // LL's cap is 141 GB/s on Hopper and 282 on Blackwell, which is the same share of each one's bus.
  const std::array<Expected, 3> expected = {
      {{6.6, 0.6, 141.0 / 360, 4096 * std::uint64_t{ranks}}, {14, 1.9, 0.92, 5120}, {8.4, 3.4, 1, 32768}}};
  const auto of = [&](Protocol protocol) { return expected.at(static_cast<std::size_t>(protocol)); };
  const bool broadcast = kind == CollectiveKind::broadcast;
  const double hops = broadcast ? 1 : hops_of(kind, ranks);
  const double sent = static_cast<double>(size.count()) * (broadcast ? 1 : hops / ranks);
  const Protocol protocol = std::ranges::min(all_protocols, {}, [&](Protocol one) {
    return of(one).base_us + hops * of(one).hop_us + sent / (bus * of(one).share_of_bus);
  });
  const Bytes traffic =
      size * (kind == CollectiveKind::all_reduce ? 2U : 1U) * (protocol == Protocol::ll ? 4U : 1U);
  const std::uint64_t worthwhile =
      std::min(size.count() / of(protocol).bytes, (traffic + 32_KiB - 1_B) / 32_KiB);
  return {protocol, static_cast<std::uint32_t>(std::clamp<std::uint64_t>(worthwhile, 1, channels))};
}

/// For what one rank of an All-to-All sends to another. `all` channels are a power of two.
[[nodiscard]] inline Choice choose_for_peer(GpuId ranks, Bytes size, std::uint32_t all) {
  const std::uint64_t fair = std::bit_floor(std::max(1U, all / ranks));
  auto channels =
      static_cast<std::uint32_t>(std::clamp<std::uint64_t>((size + 64_KiB - 1_B) / 64_KiB, 1, fair));
  while (size > 16_MiB * channels && 2 * channels <= all) {
    channels *= 2;
  }
  return {size <= 16_KiB * channels ? Protocol::ll : Protocol::simple, channels};
}

}  // namespace ratsim::nccl::detail
