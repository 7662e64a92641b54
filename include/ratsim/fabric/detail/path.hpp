#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "ratsim/core/address.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/fabric/detail/packet_header.hpp"
#include "ratsim/fabric/detail/topology.hpp"

namespace ratsim::detail {

/// How long a port holds a packet, by `PacketHeader::size_class`.
using Holds =
    std::shared_ptr<const Picoseconds[]>;  // NOLINT(modernize-avoid-c-arrays): one step from the data

[[nodiscard]] inline Holds holds_at(const Config& config, BitsPerSecond rate) {
  constexpr Bytes load_command = 16_B;
  const Bytes header_size = config.fabric.header_size;
  if (header_size > 32_KiB) {
    throw ConfigError("fabric.header_size", "must be at most 32KiB");
  }
  const auto holds = std::make_shared<std::vector<Picoseconds>>();
  for (Bytes payload, most = Router(config).request_size(); payload <= most; payload += 1_B) {
    holds->push_back(serialisation_time(payload + header_size, rate));
    holds->push_back(serialisation_time(std::max(header_size, load_command), rate));
  }
  return {holds, holds->data()};
}

/// Of each port of a scale-up plane.
[[nodiscard]] inline BitsPerSecond plane_rate(const Config& config) {
  return checked_rate("fabric.link_bandwidth", config.fabric.link_bandwidth) *
         checked_ratio("fabric.efficiency", config.fabric.efficiency, Ratio(0.01), Ratio(1)) /
         checked_ports(config);
}

/// The fixed costs between two GPUs. Every kind of path has a near port at the sender and a far port that
/// faces the receiver: the switch's port, or else the receiver's own.
struct Path {
  Picoseconds local{};
  Picoseconds to_far_port{};
  Picoseconds from_far_port{};
  /// The local fabric and memory.
  Picoseconds to_memory{};
  Picoseconds acknowledgement{};
  Bytes request_size{};
  std::uint64_t tags = 0;
  std::optional<std::uint32_t> credits{};
  Holds holds{};

  [[nodiscard]] Picoseconds wire() const { return to_far_port + from_far_port; }
  [[nodiscard]] Picoseconds hold(PacketHeader header) const { return holds.get()[header.size_class()]; }
  [[nodiscard]] Picoseconds full_hold() const { return hold(PacketHeader().with_bytes(request_size)); }

  [[nodiscard]] static Path of(const Config& config, Link link) {
    const Clock clock = checked_clock(config);
    const std::uint64_t tags = checked_count("fabric.tags", config.fabric.tags);
    switch (link) {
      case Link::node:
        return build(config, checked_rate("node.bandwidth", config.node.bandwidth),
                     tags * checked_stations(config),
                     checked_time("node.latency", config.node.latency, clock));
      case Link::network:
        return build(config, checked_rate("scale_out.bandwidth", config.scale_out.bandwidth),
                     checked_count("scale_out.tags", config.scale_out.tags),
                     checked_time("scale_out.latency", config.scale_out.latency, clock));
      case Link::host:
        return build(config, checked_rate("host.bandwidth", config.host.bandwidth),
                     checked_count("host.tags", config.host.tags),
                     checked_time("host.latency", config.host.latency, clock));
      case Link::scale_up:
        break;
    }
    const Picoseconds one_link = checked_time("fabric.link_latency", config.fabric.link_latency, clock);
    Path path = build(config, plane_rate(config), tags,
                      one_link + checked_time("fabric.switch_latency", config.fabric.switch_latency, clock),
                      one_link);
    if (config.fabric.credits) {
      path.credits = checked_count("fabric.credits", *config.fabric.credits);
    }
    return path;
  }

 private:
  [[nodiscard]] static Path build(const Config& config, BitsPerSecond rate, std::uint64_t tags,
                                  Picoseconds to_far_port, Picoseconds from_far_port = 0_ps) {
    const Clock clock = checked_clock(config);
    const Picoseconds local = checked_time("gpu.fabric_latency", config.gpu.fabric_latency, clock);
    return {.local = local,
            .to_far_port = to_far_port,
            .from_far_port = from_far_port,
            .to_memory = local + checked_time("gpu.memory_latency", config.gpu.memory_latency, clock),
            .acknowledgement = local + to_far_port + from_far_port + local,
            .request_size = Router(config).request_size(),
            .tags = tags,
            .holds = holds_at(config, rate)};
  }
};

}  // namespace ratsim::detail
