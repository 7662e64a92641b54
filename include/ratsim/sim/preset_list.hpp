#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "ratsim/core/setting_list.hpp"

namespace ratsim {

struct PresetValue {
  std::string_view key;
  std::string_view value;
  Origin origin;
  /// Where it is from, or why it was chosen.
  std::string_view basis;
};

/// A named pod: the `paper` preset with these changes, of which a later one wins.
struct Preset {
  std::string_view name;
  std::string_view meaning;
  std::vector<PresetValue> values{};
};

namespace detail {

/// The rule of `credits_for`.
inline constexpr std::string_view credit_rule =
    "Twice the credit loop's bandwidth-delay product, up to a power of two";

[[nodiscard]] inline Preset derived(Preset base, std::string_view name, std::string_view meaning,
                                    std::initializer_list<PresetValue> values) {
  base.name = name;
  base.meaning = meaning;
  base.values.insert(base.values.end(), values);
  return base;
}

inline void add_ualink_presets(std::vector<Preset>& presets) {
  using enum Origin;
  const Preset one_level = derived(
      {}, "ualink", "UALink 200G at its latency goal, with headers and split stations",
      {{"fabric.link_bandwidth", "800Gb/s", sourced, "UALink 1.0: four lanes of 200 Gb/s"},
       {"pod.station_ports", "2", assumed,
        "UALink 1.0 allows 1, 2 or 4; its switch goals are for 400G ports"},
       {"fabric.header_size", "16B", sourced, "UALink 1.0: an uncompressed request header"},
       {"fabric.efficiency", "0.98125", sourced, "UALink 1.0: 628 of a data-link flit's 640 bytes"},
       {"fabric.request_size", "256B", sourced, "UALink 1.0: the largest request"},
       {"fabric.tags", "2048", sourced, "UALink 1.0: 11 bits for each port"},
       {"fabric.credits", "128", assumed, credit_rule},
       {"fabric.switch_latency", "250ns", sourced, "UALink Consortium: the goal for a 100 Tb/s switch"},
       {"fabric.link_latency", "120ns", assumed,
        "Four links and two switches take 980 ns; the goal is under 1 us"}});
  const Preset pods = derived(one_level, "scale-out", "Pods of ualink, joined by a network",
                              {{"scale_out.pod_gpus", "8", assumed, "Small, so that 16 GPUs show the tier"},
                               {"scale_out.oversubscription", "2", assumed, "An example"}});
  presets.push_back(one_level);
  presets.push_back(derived(one_level, "two-level", "The same with leaf and spine switches",
                            {{"spine.leaf_gpus", "8", assumed, "Small, so that 16 GPUs show the tier"},
                             {"spine.oversubscription", "2", assumed, "An example"},
                             {"spine.latency", "740ns", assumed, "Two more links and two more switches"}}));
  presets.push_back(pods);
  presets.push_back(derived(pods, "scale-across", "The same with each pod on a site of its own",
                            {{"scale_across.site_gpus", "8", assumed, "Small, so that 16 GPUs show the tier"},
                             {"scale_across.oversubscription", "4", assumed, "An example"}}));
}

inline void add_nvlink_presets(std::vector<Preset>& presets) {
  using enum Origin;
  constexpr std::string_view driver = "NVIDIA's open kernel modules, for Hopper and Blackwell";
  constexpr std::string_view chase =
      "The parts are assumed; their sum is a measured remote load, 822 to 830 ns";
  constexpr std::string_view store =
      "The parts are assumed; their sum is a measured remote store, 792 ns one way";
  const Preset h100 = derived(
      {}, "h100", "Boards of eight H100s on NVLink 4",
      {{"mmu.level_shifts", "56,47,38,29,21", sourced, driver},
       {"mmu.page_size", "2MiB", sourced, driver},
       {"l2.entries", "32768", assumed, "The 64 GB that NVIDIA's tuning guide gives for Ampere's Link TLB"},
       {"pod.gpus_per_node", "1", assumed, "Every peer is reached through the Link TLB, as on Ampere"},
       {"fabric.header_size", "32B", assumed,
        "Two flits of NVLink 1; gives 400 GB/s, where 395 to 397 are measured"},
       {"pod.stations", "18", sourced, "NVIDIA, Hot Chips 2022: links of a GPU"},
       {"fabric.link_bandwidth", "25GB/s", sourced, "NVIDIA, Hot Chips 2022"},
       {"fabric.credits", "32", assumed, credit_rule},
       {"scale_out.pod_gpus", "8", sourced, "An HGX board"},
       {"gpu.fabric_latency", "50ns", fitted, chase},
       {"fabric.link_latency", "55ns", fitted, chase},
       {"fabric.switch_latency", "99ns", fitted, chase},
       {"walker.read_latency", "200ns", assumed, "The local fabric and memory"}});
  const Preset gb200 =
      derived(h100, "gb200", "GB200 NVL72",
              {{"pod.stations", "18", sourced, "Second-hand notes on NVL72: one link to each switch chip"},
               {"fabric.link_bandwidth", "50GB/s", sourced, "Second-hand notes on NVL72"},
               {"fabric.credits", "128", assumed, credit_rule},
               {"scale_out.pod_gpus", "72", sourced, "One rack"},
               {"fabric.header_size", "32B", assumed, "As for h100"},
               {"gpu.fabric_latency", "120ns", fitted, store},
               {"fabric.link_latency", "100ns", fitted, store},
               {"fabric.switch_latency", "150ns", fitted, store},
               {"walker.read_latency", "270ns", assumed, "The local fabric and memory"}});
  presets.push_back(h100);
  presets.push_back(
      derived(h100, "h100-nccl", "The same with NCCL's overheads",
              {{"gpu.launch_latency", "27us", fitted, "NCCL All-to-All on 8 GPUs, from 16 MiB up"},
               {"fabric.efficiency", "0.79", fitted, "NCCL All-to-All on 8 GPUs, from 16 MiB up"}}));
  presets.push_back(gb200);
  presets.push_back(derived(gb200, "rubin", "Vera Rubin NVL72",
                            {{"pod.stations", "36", sourced, "Second-hand notes on Vera Rubin NVL72"},
                             {"mmu.level_shifts", "56,47,38,29,21", assumed, "As for gb200"},
                             {"mmu.page_size", "2MiB", assumed, "As for gb200"},
                             {"gpu.fabric_latency", "120ns", assumed, "As for gb200"},
                             {"fabric.link_latency", "100ns", assumed, "As for gb200"},
                             {"fabric.switch_latency", "150ns", assumed, "As for gb200"}}));
  presets.push_back(
      derived(h100, "flexlink", "Eight H800s that also send through the host and the network",
              {{"pod.stations", "8", assumed, "An H800 is taken as an H100 with 200 GB/s"},
               {"multipath.host_share", "0.12", assumed,
                "By bandwidth; FlexLink (arXiv 2510.15882) moves 2% to 22% in all"},
               {"multipath.network_share", "0.05", assumed, "By bandwidth, like the host's share"},
               {"scale_out.bandwidth", "100Gb/s", assumed, "One GPU's part of the board's network cards"}}));
}

inline void add_cxl_preset(std::vector<Preset>& presets) {
  using enum Origin;
  constexpr std::string_view load = "The parts are assumed; their sum is CCCL's pool latency, 658 ns";
  presets.push_back(derived({}, "cxl",
                            "Hosts and memory cards on a CXL switch, as in CCCL (arXiv 2602.22457)",
                            {{"pod.gpus_per_node", "1", sourced, "CCCL: one GPU in each host"},
                             {"pod.stations", "1", sourced, "CCCL: one link for each host and card"},
                             {"fabric.link_bandwidth", "20GB/s", sourced,
                              "Second-hand notes on CCCL: DMA between a GPU and the pool"},
                             {"fabric.credits", "32", assumed, credit_rule},
                             {"mmu.map", "0x0:0x0:128GiB", sourced, "CCCL: the size of a card"},
                             {"range.entries", "32", assumed, "One entry would cover a card"},
                             {"gpu.fabric_latency", "30ns", fitted, load},
                             {"gpu.memory_latency", "100ns", fitted, load},
                             {"fabric.link_latency", "25ns", fitted, load},
                             {"fabric.switch_latency", "140ns", fitted, load},
                             {"walker.read_latency", "130ns", assumed, "The local fabric and memory"}}));
}

}  // namespace detail
}  // namespace ratsim
