#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "ratsim/core/address.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/fabric/detail/label.hpp"
#include "ratsim/fabric/router.hpp"

namespace ratsim::detail {

/// The fixed costs between two GPUs. Both kinds of path have a near port at the sender and a far port that
/// faces the receiver: the switch's port, or inside a node the receiver's own.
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
  /// By `Label::size_class`.
  std::shared_ptr<const Picoseconds[]> holds{};  // NOLINT(modernize-avoid-c-arrays): one step from the data

  [[nodiscard]] Picoseconds wire() const { return to_far_port + from_far_port; }
  /// How long a port holds a packet.
  [[nodiscard]] Picoseconds hold(Label label) const { return holds.get()[label.size_class()]; }

  [[nodiscard]] Picoseconds full_hold() const { return hold(Label().with_bytes(request_size)); }

  [[nodiscard]] static Path between_nodes(const Config& config) {
    const Clock clock = checked_clock(config);
    const Picoseconds link = checked_time("fabric.link_latency", config.fabric.link_latency, clock);
    Path path =
        build(config, checked_rate("fabric.link_bandwidth", config.fabric.link_bandwidth),
              link + checked_time("fabric.switch_latency", config.fabric.switch_latency, clock), link);
    if (config.fabric.credits) {
      path.credits = checked_count("fabric.credits", *config.fabric.credits);
    }
    return path;
  }

  [[nodiscard]] static Path inside_node(const Config& config) {
    Path path = build(config, checked_rate("node.bandwidth", config.node.bandwidth),
                      checked_time("node.latency", config.node.latency, checked_clock(config)), 0_ps);
    path.tags *= checked_stations(config);
    return path;
  }

 private:
  [[nodiscard]] static Path build(const Config& config, BitsPerSecond rate, Picoseconds to_far_port,
                                  Picoseconds from_far_port) {
    constexpr Bytes load_command = 16_B;
    const Bytes header = config.fabric.header_size;
    if (header > 32_KiB) {
      throw ConfigError("fabric.header_size", "must be at most 32KiB");
    }
    const Bytes request_size = Router(config).request_size();
    const auto holds = std::make_shared<std::vector<Picoseconds>>();
    for (Bytes payload; payload <= request_size; payload += 1_B) {
      holds->push_back(serialisation_time(payload + header, rate));
      holds->push_back(serialisation_time(std::max(header, load_command), rate));
    }
    const Clock clock = checked_clock(config);
    const Picoseconds local = checked_time("gpu.fabric_latency", config.gpu.fabric_latency, clock);
    return {.local = local,
            .to_far_port = to_far_port,
            .from_far_port = from_far_port,
            .to_memory = local + checked_time("gpu.memory_latency", config.gpu.memory_latency, clock),
            .acknowledgement = local + to_far_port + from_far_port + local,
            .request_size = request_size,
            .tags = checked_count("fabric.tags", config.fabric.tags),
            .holds = {holds, holds->data()}};
  }
};

}  // namespace ratsim::detail
