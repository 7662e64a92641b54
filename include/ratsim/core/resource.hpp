#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace ratsim {

/// What a run may wait for.
enum class Resource : std::uint8_t {
  none,
  latency,
  links,
  tags,
  credits,
  node_link,
  issue_port,
  copy_engine,
  mmu_clock,
  cold_walk,
  l1_hits,
  page_crossings,
  walkers,
  l1_mshrs,
  l2_mshrs,
  l2_ports,
  l1_capacity,
  l2_capacity,
  l1_mshr_targets,
  l2_hits,
  spine,
  network_link,
  pod_uplink,
  site_uplink,
  host_link,
};

namespace detail {

inline constexpr std::array<std::pair<std::string_view, std::string_view>, 25> resource_words = {{
    {"none", "nothing"},
    {"latency", "the latency of round trips"},
    {"links", "the stations' bandwidth (fabric.link_bandwidth)"},
    {"tags", "the requests that a link may have in flight (fabric.tags, scale_out.tags or host.tags)"},
    {"credits", "the switch's credits (fabric.credits)"},
    {"node_link", "the links inside a node (node.bandwidth)"},
    {"issue_port", "the rate at which a GPU issues requests (gpu.issue_bandwidth)"},
    {"copy_engine", "the local copy (gpu.copy_bandwidth)"},
    {"mmu_clock", "a station taking one request a cycle (mmu.clock)"},
    {"cold_walk", "the first walk, with every cache cold"},
    {"l1_hits", "the L1's lookup time (l1.latency)"},
    {"page_crossings", "the walk at each new page (mmu.page_size)"},
    {"walkers", "the number of walkers (walker.count)"},
    {"l1_mshrs", "the pages that a station can wait for (l1.mshrs)"},
    {"l2_mshrs", "the pages that the L2 can wait for (l2.mshrs)"},
    {"l2_ports", "the L2's lookups a cycle (l2.ports)"},
    {"l1_capacity", "more live pages than the L1 holds (l1.entries)"},
    {"l2_capacity", "more live pages than the L1 and the L2 hold (l2.entries)"},
    {"l1_mshr_targets", "the requests that can wait for one page (l1.mshr_targets)"},
    {"l2_hits", "the L2's lookup at each station's first use of a page (l2.latency)"},
    {"spine", "the links between leaves (spine.oversubscription)"},
    {"network_link", "a GPU's network link (scale_out.bandwidth)"},
    {"pod_uplink", "the links between pods (scale_out.oversubscription)"},
    {"site_uplink", "the links between sites (scale_across.oversubscription)"},
    {"host_link", "the path through the host (host.bandwidth)"},
}};

}  // namespace detail

[[nodiscard]] constexpr std::string_view to_string(Resource resource) {
  return detail::resource_words.at(static_cast<std::size_t>(resource)).first;
}

/// For people. The wording may change.
[[nodiscard]] constexpr std::string_view describe(Resource resource) {
  return detail::resource_words.at(static_cast<std::size_t>(resource)).second;
}

}  // namespace ratsim
