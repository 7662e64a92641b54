#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/fabric/credits.hpp"
#include "ratsim/io/astra_network.hpp"
#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::astra {
namespace detail {

RATSIM_INLINE void check_dimensions(std::size_t count) {
  if (count == 0 || count > 3) {
    throw ConfigError("topology", fmt::format("has {} dimensions; there are tiers for 1 to 3", count));
  }
}

/// Of all of one GPU's links in the dimension.
[[nodiscard]] inline BitsPerSecond injection_rate(const Dimension& dimension) {
  const GpuId peers = std::max<GpuId>(dimension.npus, 2) - 1;
  const GpuId links = dimension.topology == Topology::ring ? std::min<GpuId>(peers, 2) : peers;
  return dimension.bandwidth * (dimension.topology == Topology::switched ? 1 : links);
}

[[nodiscard]] inline Picoseconds one_way(const Dimension& dimension) {
  return dimension.latency * (dimension.topology == Topology::switched ? 2 : 1);
}

/// In a smaller ring, every peer is a neighbour.
[[nodiscard]] inline bool is_long_ring(const Dimension& dimension) {
  return dimension.topology == Topology::ring && dimension.npus > 3;
}

/// Two links join the halves of a ring, which is what limits traffic that goes beyond neighbours. That cut
/// needs a spare tier: the spine for the first dimension, and the sites for the second.
[[nodiscard]] inline bool has_bisection(const Network& network, std::size_t at) {
  const Dimension& dimension = network.dimensions[at];
  const bool last = at + 1 == network.dimensions.size();
  return is_long_ring(dimension) && (at == 0 ? last || dimension.npus % 2 == 0 : at == 1 && last);
}

[[nodiscard]] inline bool is_uncut_ring(const Network& network, std::size_t at) {
  return is_long_ring(network.dimensions[at]) && !has_bisection(network, at);
}

[[nodiscard]] inline GpuId half_of(const Dimension& ring) { return (ring.npus + 1) / 2; }

inline void apply_pod(const Network& network, Config& config) {
  const Dimension& pod = network.dimensions.front();
  config.pod.gpus_per_node = 1;
  config.scale_out.pod_gpus = pod.npus;
  config.fabric.link_latency = one_way(pod) / 2;
  config.fabric.switch_latency = 0_ns;
  if (pod.topology == Topology::fully_connected) {
    // With as many stations as GPUs, pair routing gives each of a GPU's peers a link of its own.
    config.pod.stations = pod.npus;
    config.pod.station_ports = 1;
    config.fabric.routing = Routing::pair;
    config.fabric.link_bandwidth = pod.bandwidth;
  } else {
    config.fabric.link_bandwidth = injection_rate(pod) / checked_stations(config);
  }
  if (has_bisection(network, 0)) {
    config.spine = {.leaf_gpus = half_of(pod), .oversubscription = Ratio(half_of(pod)), .latency = 0_ns};
    config.scale_out.pod_gpus = 2 * half_of(pod);
  }
}

inline void apply_sites(const Network& network, Config& config) {
  const GpuId pod = network.dimensions[0].npus;
  const Dimension& pods = network.dimensions[1];
  if (has_bisection(network, 1)) {
    config.scale_across = {
        .site_gpus = pod * half_of(pods), .distance = 0_m, .oversubscription = Ratio(half_of(pods))};
  } else if (network.dimensions.size() > 2) {
    const Dimension& sites = network.dimensions[2];
    if (injection_rate(sites) > injection_rate(pods)) {
      throw ConfigError("bandwidth",
                        "the third dimension is faster than the second, through whose links it goes here");
    }
    // The way to another site includes the network's latency already.
    config.scale_across = {
        .site_gpus = pod * pods.npus,
        .distance = 0_m,
        .latency = std::max(one_way(sites), one_way(pods)) - one_way(pods),
        .oversubscription = Ratio(ratio(injection_rate(pods).count(), injection_rate(sites).count()))};
  }
}

}  // namespace detail

RATSIM_INLINE Config apply_network(const Network& network, Config config) {
  detail::check_dimensions(network.dimensions.size());
  const Config usual;
  config.spine = usual.spine;
  config.scale_out = usual.scale_out;
  config.scale_across = usual.scale_across;
  detail::apply_pod(network, config);
  if (network.dimensions.size() > 1) {
    config.scale_out.bandwidth = detail::injection_rate(network.dimensions[1]);
    config.scale_out.latency = detail::one_way(network.dimensions[1]);
    detail::apply_sites(network, config);
  }
  if (config.fabric.credits) {
    config.fabric.credits = credits_for(config);
  }
  return config;
}

RATSIM_INLINE std::vector<Tier> tiers_of(const Network& network) {
  std::vector<Tier> tiers;
  tiers.reserve(network.dimensions.size());
  for (GpuId gpus = 1; const Dimension& dimension : network.dimensions) {
    gpus *= dimension.npus;
    tiers.push_back({.gpus = gpus, .ring = dimension.topology == Topology::ring});
  }
  return tiers;
}

RATSIM_INLINE void check_route(const Network& network, GpuId source, GpuId destination) {
  GpuId inner = 1;
  for (std::size_t at = 0; at < network.dimensions.size(); inner *= network.dimensions[at++].npus) {
    const GpuId npus = network.dimensions[at].npus;
    const GpuId hops = (destination / inner % npus + npus - source / inner % npus) % npus;
    if (detail::is_uncut_ring(network, at) && std::min(hops, npus - hops) > 1) {
      throw InputError(fmt::format(
          "GPU {} sends to GPU {}, beyond its neighbours in the Ring of dimension {}, and no tier is left "
          "to model that ring's bisection; only traffic between neighbours, as with --algorithm ring, can "
          "run",
          source, destination, at + 1));
    }
  }
}

RATSIM_INLINE void check_workload(const Network& network, const Workload& workload) {
  if (workload.gpus() > network.gpus()) {
    throw InputError(fmt::format("has only {} GPUs, and the workload {}", network.gpus(), workload.gpus()));
  }
  // A produced workload is made anew for each pass, so it is read only if it can be refused.
  for (std::size_t at = 0; at < network.dimensions.size(); ++at) {
    if (detail::is_uncut_ring(network, at)) {
      workload.for_each_step([&](const StepView& step) {
        if (step.transfer != nullptr) {
          check_route(network, step.transfer->source, step.transfer->destination);
        }
      });
      return;
    }
  }
}

}  // namespace ratsim::astra
