#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "ratsim/core/config.hpp"

namespace ratsim {

/// Where a value comes from.
enum class Origin : std::uint8_t { paper, ualink, assumed, sourced, fitted, changed };

struct SettingInfo {
  std::string_view key;
  Origin origin;
  std::string_view meaning;
  /// It belongs to a mechanism that the paper's pod does not have.
  bool extension = false;
};

namespace detail {

/// Calls `visit(info, value)` for every setting. Names, files and help all come from this one list.
template <class Settings, class Visit>
  requires std::same_as<std::remove_const_t<Settings>, Config> &&
           std::invocable<Visit&, SettingInfo, decltype((std::declval<Settings&>().mmu.clock))>
void for_each_setting(Settings& c, Visit&& visit) {
  using enum Origin;
  const auto setting = [&](std::string_view key, auto& value, Origin origin, std::string_view meaning) {
    visit(SettingInfo{key, origin, meaning}, value);
  };
  setting("mmu.clock", c.mmu.clock, assumed, "The Link MMU's clock");
  setting("mmu.page_size", c.mmu.page_size, paper, "Page size, a power of two");
  setting("mmu.level_shifts", c.mmu.level_shifts, assumed,
          "Lowest address bit of each table level (five in the paper)");
  setting("mmu.strict", c.mmu.strict, assumed,
          "An unmapped page faults, instead of being mapped on first touch");
  setting("mmu.map", c.mmu.map, assumed,
          "Ranges mapped on every GPU, each NPA:SPA:SIZE or NPA:SPA:SIZE:TENANT");
  setting("l1.entries", c.l1.entries, paper, "Entries of each station's TLB");
  setting("l1.ways", c.l1.ways, paper, "Its ways, or full");
  setting("l1.latency", c.l1.latency, paper, "Its lookup time");
  setting("l1.mshrs", c.l1.mshrs, assumed, "Pages that one station can wait for");
  setting("l1.mshr_targets", c.l1.mshr_targets, assumed, "Requests that can wait for one page");
  setting("l1.policy", c.l1.policy, assumed, "Replacement policy");
  setting("l2.entries", c.l2.entries, paper, "Entries of the shared TLB");
  setting("l2.ways", c.l2.ways, paper, "Its ways, or full");
  setting("l2.latency", c.l2.latency, paper, "Its lookup time");
  setting("l2.mshrs", c.l2.mshrs, assumed, "Pages that the L2 can wait for");
  setting("l2.ports", c.l2.ports, assumed, "L2 lookups a cycle");
  setting("l2.policy", c.l2.policy, assumed, "Replacement policy");
  setting("pwc.entries", c.pwc.entries, paper, "Entries of each level's walk cache, from the root");
  setting("pwc.ways", c.pwc.ways, assumed, "Their ways, or full");
  setting("pwc.latency", c.pwc.latency, assumed, "Time to probe them all");
  setting("pwc.policy", c.pwc.policy, assumed, "Replacement policy");
  setting("walker.count", c.walker.count, paper, "Walks at a time");
  setting("walker.read_latency", c.walker.read_latency, assumed, "One table read: local fabric and memory");
  setting("pod.gpus_per_node", c.pod.gpus_per_node, paper, "GPUs that reach each other untranslated");
  setting("pod.stations", c.pod.stations, paper, "Stations of a GPU, and so switch planes");
  setting("fabric.link_bandwidth", c.fabric.link_bandwidth, paper, "Rate of one station, each way");
  setting("fabric.link_latency", c.fabric.link_latency, paper, "One link");
  setting("fabric.switch_latency", c.fabric.switch_latency, paper, "The switch");
  setting("fabric.request_size", c.fabric.request_size, ualink,
          "Largest payload of a request, a power of two");
  setting("fabric.header_size", c.fabric.header_size, paper,
          "Added to each packet; zero if the rate is effective");
  setting("fabric.tags", c.fabric.tags, ualink, "Requests in flight from one station");
  setting("fabric.credits", c.fabric.credits, assumed,
          "Requests that the switch may send a station, or unlimited");
  setting("fabric.routing", c.fabric.routing, assumed, "stripe, hash or pair");
  setting("gpu.fabric_latency", c.gpu.fabric_latency, paper, "A GPU's local fabric, one way");
  setting("gpu.memory_latency", c.gpu.memory_latency, paper, "One memory access");
  setting("gpu.launch_latency", c.gpu.launch_latency, assumed, "Before each collective");
  setting("gpu.start_skew", c.gpu.start_skew, assumed, "Each GPU starts up to this much later");
  setting("gpu.skew_seed", c.gpu.skew_seed, assumed, "Seed of the skew");
  setting("gpu.step_latency", c.gpu.step_latency, assumed, "Before each dependent step");
  setting("gpu.issue_bandwidth", c.gpu.issue_bandwidth, assumed,
          "Rate at which a GPU issues requests, or unlimited");
  setting("gpu.copy_bandwidth", c.gpu.copy_bandwidth, assumed,
          "Rate of local copies and reductions, or unlimited");
  setting("node.latency", c.node.latency, assumed, "Between GPUs of a node, one way");
  setting("node.bandwidth", c.node.bandwidth, assumed, "Rate of a GPU's node link, each way");

  const auto extension = [&](std::string_view key, auto& value, std::string_view meaning) {
    visit(SettingInfo{key, assumed, meaning, true}, value);
  };
  extension("mmu.seed", c.mmu.seed, "Seed of the random policy");
  extension("l1.index", c.l1.index, "Set index: modulo or hashed");
  extension("l2.index", c.l2.index, "Set index: modulo or hashed");
  extension("pwc.index", c.pwc.index, "Set index: modulo or hashed");
  extension("walker.order", c.walker.order, "fifo or round_robin by source");
  extension("walker.line_entries", c.walker.line_entries,
            "Pages whose walks merge, as their entries share a line");
  extension("mmu.ordering", c.mmu.ordering, "Which requests stay in order: region, station or none");
  extension("l1.shared_by", c.l1.shared_by, "Stations that share one L1 and its MSHRs");
  extension("l2.banks", c.l2.banks, "Banks, each with its own queue and l2.ports");
  extension("l3.entries", c.l3.entries, "Entries of a third TLB; 0 is off");
  extension("l3.ways", c.l3.ways, "Its ways, or full");
  extension("l3.latency", c.l3.latency, "Its lookup time");
  extension("l3.policy", c.l3.policy, "Replacement policy");
  extension("l3.index", c.l3.index, "Set index: modulo or hashed");
  extension("walker.table", c.walker.table, "The page table: radix, flat or hashed");
  extension("walker.buckets", c.walker.buckets, "Chains of a hashed table");
  extension("forward.walkers", c.forward.walkers,
            "Walkers of a second pool, to which walks are forwarded; 0 is off");
  extension("forward.threshold", c.forward.threshold, "Walks that may queue before one is forwarded");
  extension("forward.round_trip", c.forward.round_trip, "To that pool and back");
  extension("forward.held", c.forward.held, "Part of the pages that it can translate");
  extension("forward.false_positives", c.forward.false_positives,
            "Part of the others that the filter sends there too");
  extension("pretranslate.lead", c.pretranslate.lead,
            "How long before a collective its pages are asked for, or off");
  extension("pretranslate.pages", c.pretranslate.pages, "How many of each transfer's pages, or unlimited");
  extension("prefetch.policy", c.prefetch.policy, "none, next_page, stride, distance or leader_follower");
  extension("prefetch.guide", c.prefetch.guide, "Software's guide: none, layout or profile");
  extension("prefetch.level", c.prefetch.level, "Where a prefetch goes: l1 or l2");
  extension("prefetch.ahead", c.prefetch.ahead, "Look-ahead in pages");
  extension("prefetch.queue", c.prefetch.queue, "Prefetches that can wait at one station");
  extension("prefetch.rows", c.prefetch.rows, "Rows of a stride or distance table");
  extension("speculation.entries", c.speculation.entries,
            "Regions for which a frame can be guessed; 0 is off");
  extension("speculation.region", c.speculation.region, "Their size");
  extension("speculation.window", c.speculation.window, "How long before its check a guess may be used");
  extension("speculation.penalty", c.speculation.penalty, "Cost of a wrong guess");
  extension("mmu.large_pages", c.mmu.large_pages, "Further page sizes, used where memory is contiguous");
  extension("mmu.coalesce", c.mmu.coalesce, "Contiguous pages that one entry can cover");
  extension("range.entries", c.range.entries, "Entries of the range TLB; 0 is off");
  extension("mmu.fragment_size", c.mmu.fragment_size,
            "How much of a workload's buffers is contiguous in SPAs, or unlimited");
  extension("isolation.check", c.isolation.check, "Deny what has not been granted");
  extension("isolation.check_latency", c.isolation.check_latency,
            "Time that the check adds to every request");
  extension("isolation.grants", c.isolation.grants,
            "Rights on every GPU, each NPA:SIZE:RIGHTS:SOURCE, then perhaps :TENANT");
  extension("isolation.private_entries", c.isolation.private_entries,
            "Each source has TLB entries of its own");
  extension("isolation.way_partitions", c.isolation.way_partitions,
            "Parts of the TLBs' ways, chosen by tenant");
  extension("isolation.walker_partitions", c.isolation.walker_partitions,
            "Pools of walkers, chosen by tenant");
  extension("shootdown.latency", c.shootdown.latency, "How long a shootdown holds a station");
  extension("shootdown.at_launch", c.shootdown.at_launch, "Empty every table before each collective");
  extension("pod.station_ports", c.pod.station_ports,
            "Ports that a station is split into, each on its own plane");
  extension("fabric.efficiency", c.fabric.efficiency, "Part of the link rate that is left for packets");
  extension("spine.leaf_gpus", c.spine.leaf_gpus, "GPUs under one leaf switch, or unlimited for one level");
  extension("spine.oversubscription", c.spine.oversubscription,
            "A leaf's rate to its GPUs over that to the spine");
  extension("spine.latency", c.spine.latency, "Added between leaves, one way");
  extension("scale_out.pod_gpus", c.scale_out.pod_gpus, "GPUs of one scale-up pod, or unlimited");
  extension("scale_out.bandwidth", c.scale_out.bandwidth, "Rate of a GPU's network link, each way");
  extension("scale_out.latency", c.scale_out.latency, "Through the network, one way");
  extension("scale_out.tags", c.scale_out.tags, "Requests in flight from one network link");
  extension("scale_out.oversubscription", c.scale_out.oversubscription,
            "A pod's network links over its rate to other pods");
  extension("scale_across.site_gpus", c.scale_across.site_gpus, "GPUs of one site, or unlimited");
  extension("scale_across.distance", c.scale_across.distance, "Fibre between sites");
  extension("scale_across.latency", c.scale_across.latency, "Added between sites besides the fibre, one way");
  extension("scale_across.oversubscription", c.scale_across.oversubscription,
            "A site's network links over its rate to other sites");
  extension("host.bandwidth", c.host.bandwidth, "Rate of a GPU's path through the host, each way");
  extension("host.latency", c.host.latency, "Through the host, one way");
  extension("host.tags", c.host.tags, "Requests in flight through the host from one GPU");
  extension("multipath.host_share", c.multipath.host_share,
            "Part of a large transfer that goes through the host");
  extension("multipath.network_share", c.multipath.network_share, "Part that goes through the network");
  extension("multipath.least_size", c.multipath.least_size, "Smallest transfer that is split");
  extension("multipath.balance", c.multipath.balance,
            "Find the two shares by trial runs, in place of those given");
  extension("nccl.channels", c.nccl.channels, "Thread blocks that a collective may use, up to 64");
  extension("nccl.call_latency", c.nccl.call_latency, "From a call to its first step");
  extension("nccl.peer_latency", c.nccl.peer_latency, "Added to that for each rank of an All-to-All");
  extension("nccl.step_latency", c.nccl.step_latency, "Of a channel, for each piece that it handles");
  extension("nccl.ll128_latency", c.nccl.ll128_latency, "Added to that under LL128");
  extension("nccl.fence_latency", c.nccl.fence_latency, "From the end of a piece to its flag, under Simple");
  extension("nccl.ll_bandwidth", c.nccl.ll_bandwidth, "Payload that one channel sends under LL");
  extension("nccl.ll128_bandwidth", c.nccl.ll128_bandwidth, "The same under LL128");
  extension("nccl.simple_bandwidth", c.nccl.simple_bandwidth, "The same under Simple");
  extension("nccl.nvls_channels", c.nccl.nvls_channels, "Thread blocks that reduce in the switch; 0 is off");
  extension("nccl.nvls_efficiency", c.nccl.nvls_efficiency, "Part of the links' rate that they reach");
  extension("gpu.tflops", c.gpu.tflops, "Dense operations a second at 16 bits, in units of 10^12");
  extension("gpu.memory_bandwidth", c.gpu.memory_bandwidth, "Rate of a GPU's memory");
  extension("gpu.compute_efficiency", c.gpu.compute_efficiency, "Part of gpu.tflops that a kernel reaches");
  extension("gpu.memory_efficiency", c.gpu.memory_efficiency, "Part of gpu.memory_bandwidth that it reaches");
  const auto of_process = [&](std::string_view key, auto& value, std::string_view meaning) {
    visit(SettingInfo{key, fitted, meaning, true}, value);
  };
  of_process("cost.ram_bit_area", c.cost.ram_bit_area, "Square micrometres for a bit of RAM");
  of_process("cost.cam_bit_area", c.cost.cam_bit_area, "The same for a tag bit of a CAM");
  of_process("cost.column_area", c.cost.column_area, "The same for each data bit that a bank reads out");
  of_process("cost.port_exponent", c.cost.port_exponent, "Area grows with this power of the ports");
  of_process("cost.cam_bit_energy", c.cost.cam_bit_energy, "Femtojoules for each tag bit that is searched");
  of_process("cost.wire_energy", c.cost.wire_energy, "The same for each micrometre of a bank's side");
  of_process("cost.column_energy", c.cost.column_energy, "The same for the square of an entry's data bits");
  of_process("cost.fixed_time", c.cost.fixed_time, "Picoseconds that any access takes");
  of_process("cost.wire_time", c.cost.wire_time, "The same for each micrometre of a bank's side");
  of_process("cost.cam_time", c.cost.cam_time, "The same for the square root of the tag bits searched");
  extension("cost.sized_latencies", c.cost.sized_latencies, "Scale each TLB's latency with its access time");
  for (auto& part : c.parts) {
    std::visit([&](auto& value) { extension(part.key, value, part.meaning); }, part.value);
  }
}

}  // namespace detail
}  // namespace ratsim
