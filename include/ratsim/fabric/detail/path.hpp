#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "ratsim/core/address.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/fabric/router.hpp"

namespace ratsim::detail {

/// The fixed costs between two GPUs. Both kinds of path have a near port at the sender and a far port that
/// faces the receiver: the switch's port, or inside a node the receiver's own.
struct Path {
  Picoseconds local{};
  Picoseconds to_far_port{};
  Picoseconds from_far_port{};
  Picoseconds memory{};
  std::uint64_t tags = 0;
  std::optional<std::uint32_t> credits{};
  /// How long a port holds a packet, by payload. With no payload it is a load's request.
  std::vector<Picoseconds> holds{};

  [[nodiscard]] Picoseconds wire() const { return to_far_port + from_far_port; }
  [[nodiscard]] Picoseconds acknowledgement() const { return local + wire() + local; }
  [[nodiscard]] Picoseconds request_hold(Op op, std::uint32_t bytes) const {
    return holds[op == Op::load ? 0 : bytes];
  }

  [[nodiscard]] static Path between_nodes(const Config& config) {
    const Clock clock = checked_clock(config);
    Path path = at_rate(config, checked_rate("fabric.link_bandwidth", config.fabric.link_bandwidth));
    path.from_far_port = checked_time("fabric.link_latency", config.fabric.link_latency, clock);
    path.to_far_port =
        path.from_far_port + checked_time("fabric.switch_latency", config.fabric.switch_latency, clock);
    if (config.fabric.credits) {
      path.credits = checked_count("fabric.credits", *config.fabric.credits);
    }
    return path;
  }

  [[nodiscard]] static Path inside_node(const Config& config) {
    Path path = at_rate(config, checked_rate("node.bandwidth", config.node.bandwidth));
    path.to_far_port = checked_time("node.latency", config.node.latency, checked_clock(config));
    path.tags *= checked_stations(config);
    return path;
  }

 private:
  [[nodiscard]] static Path at_rate(const Config& config, BitsPerSecond rate) {
    constexpr Bytes load_command = 16_B;
    const Clock clock = checked_clock(config);
    const Bytes header = config.fabric.header_size;
    if (header > 32_KiB) {
      throw ConfigError("fabric.header_size", "must be at most 32KiB");
    }
    Path path{.local = checked_time("gpu.fabric_latency", config.gpu.fabric_latency, clock),
              .memory = checked_time("gpu.memory_latency", config.gpu.memory_latency, clock),
              .tags = checked_count("fabric.tags", config.fabric.tags),
              .holds = {serialisation_time(std::max(header, load_command), rate)}};
    const Bytes largest = Router(config).request_size();
    for (Bytes payload = 1_B; payload <= largest; payload += 1_B) {
      path.holds.push_back(serialisation_time(payload + header, rate));
    }
    return path;
  }
};

}  // namespace ratsim::detail
