#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "ratsim/sim/preset.hpp"

namespace ratsim::detail {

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

/// For a machine on which the values of its base were not measured.
[[nodiscard]] inline Preset assuming_nccl(Preset preset) {
  for (PresetValue& value : preset.values) {
    if (value.key.starts_with("nccl.")) {
      value = {value.key, value.value, Origin::assumed, "As for the generation next to it"};
    }
  }
  return preset;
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
  constexpr std::string_view load = "The parts are assumed; their sum is a measured remote load, 1,727 ns";
  constexpr std::string_view nccl = "NCCL 2.30's source";
  constexpr std::string_view systems = "aiconfigurator's description of this GPU";
  constexpr std::string_view on_h100 = "ratsim calibrate, on aiconfigurator's times for H100";
  constexpr std::string_view on_b200 = "ratsim calibrate, on aiconfigurator's times for B200";
  const Preset h100 = derived(
      {}, "h100", "Boards of eight H100s on NVLink 4",
      {{"mmu.level_shifts", "56,47,38,29,21", sourced, driver},
       {"mmu.page_size", "2MiB", sourced, driver},
       {"l2.entries", "32768", assumed, "The 64 GB that NVIDIA's tuning guide gives for Ampere's Link TLB"},
       {"pod.gpus_per_node", "1", assumed, "Every peer is reached through the Link TLB, as on Ampere"},
       {"fabric.request_size", "128B", sourced,
        "nccl-tests issue 149: SMs send 128 B, and copy engines 256 B"},
       {"fabric.header_size", "32B", assumed,
        "Two flits of NVLink 1; gives copy engines 400 GB/s, where 395 to 397 are measured"},
       {"pod.stations", "18", sourced, "NVIDIA, Hot Chips 2022: links of a GPU"},
       {"fabric.link_bandwidth", "25GB/s", sourced, "NVIDIA, Hot Chips 2022"},
       {"fabric.credits", "64", assumed, credit_rule},
       {"scale_out.pod_gpus", "8", sourced, "An HGX board"},
       {"gpu.fabric_latency", "50ns", fitted, chase},
       {"fabric.link_latency", "55ns", fitted, chase},
       {"fabric.switch_latency", "99ns", fitted, chase},
       {"walker.read_latency", "200ns", assumed, "The local fabric and memory"},
       {"gpu.tflops", "989", sourced, systems},
       {"gpu.memory_bandwidth", "3350GB/s", sourced, systems},
       {"nccl.channels", "24", sourced, "Users' logs of NCCL"},
       {"nccl.nvls_channels", "16", sourced, nccl},
       {"nccl.nvls_efficiency", "0.85", sourced, nccl},
       {"nccl.call_latency", "4558ns", fitted, on_h100},
       {"nccl.peer_latency", "209ns", fitted, on_h100},
       {"nccl.step_latency", "135ns", fitted, on_h100},
       {"nccl.ll128_latency", "1392ns", fitted, on_h100},
       {"nccl.fence_latency", "3866ns", fitted, on_h100},
       {"nccl.ll_bandwidth", "7.42GB/s", fitted, on_h100},
       {"nccl.ll128_bandwidth", "14.97GB/s", fitted, on_h100},
       {"nccl.simple_bandwidth", "17.7GB/s", fitted, on_h100}});
  const Preset b200 = derived(
      h100, "b200", "Boards of eight B200s on NVLink 5",
      {{"pod.stations", "18", sourced, "Second-hand notes on Blackwell: links of a GPU"},
       {"fabric.link_bandwidth", "50GB/s", sourced, "Second-hand notes on Blackwell"},
       {"fabric.credits", "256", assumed, credit_rule},
       {"fabric.header_size", "32B", assumed, "As for h100; gives 720 GB/s, where 717 are measured on GB200"},
       {"gpu.fabric_latency", "150ns", assumed, "As for gb200"},
       {"fabric.link_latency", "130ns", assumed, "As for gb200"},
       {"fabric.switch_latency", "201ns", assumed, "As for gb200"},
       {"walker.read_latency", "300ns", assumed, "The local fabric and memory"},
       {"gpu.tflops", "2250", sourced, systems},
       {"gpu.memory_bandwidth", "8000GB/s", sourced, systems},
       {"nccl.channels", "32", sourced, "Users' logs of NCCL on GB200"},
       {"nccl.nvls_channels", "24", sourced, nccl},
       {"nccl.nvls_efficiency", "0.74", sourced, nccl},
       {"nccl.call_latency", "7145ns", fitted, on_b200},
       {"nccl.peer_latency", "211ns", fitted, on_b200},
       {"nccl.step_latency", "120ns", fitted, on_b200},
       {"nccl.ll128_latency", "483ns", fitted, on_b200},
       {"nccl.fence_latency", "3641ns", fitted, on_b200},
       {"nccl.ll_bandwidth", "8.67GB/s", fitted, on_b200},
       {"nccl.ll128_bandwidth", "11.09GB/s", fitted, on_b200},
       {"nccl.simple_bandwidth", "21.51GB/s", fitted, on_b200}});
  const Preset gb200 = derived(b200, "gb200", "GB200 NVL72",
                               {{"scale_out.pod_gpus", "72", sourced, "One rack"},
                                {"gpu.tflops", "2500", sourced, systems},
                                {"gpu.fabric_latency", "150ns", fitted, load},
                                {"fabric.link_latency", "130ns", fitted, load},
                                {"fabric.switch_latency", "201ns", fitted, load}});
  presets.push_back(
      derived(assuming_nccl(h100), "a100", "Boards of eight A100s on NVLink 3",
              {{"pod.stations", "12", sourced, "NVIDIA, Hot Chips 2022: links of a GPU"},
               {"gpu.tflops", "312", sourced, systems},
               {"gpu.memory_bandwidth", "2039GB/s", sourced, systems},
               {"nccl.nvls_channels", "0", sourced, nccl},
               {"l2.entries", "32768", sourced, "The 64 GB of NVIDIA's tuning guide for Ampere's Link TLB"},
               {"mmu.level_shifts", "47,38,29,21", assumed, "Hopper's table without its root"},
               {"gpu.fabric_latency", "50ns", assumed, "As for h100"},
               {"fabric.link_latency", "55ns", assumed, "As for h100"},
               {"fabric.switch_latency", "99ns", assumed, "As for h100"}}));
  presets.insert(presets.end(), {h100, b200, gb200});
  presets.push_back(
      assuming_nccl(derived(gb200, "rubin", "Vera Rubin NVL72",
                            {{"pod.stations", "36", sourced, "Second-hand notes on Vera Rubin NVL72"},
                             {"mmu.level_shifts", "56,47,38,29,21", assumed, "As for gb200"},
                             {"mmu.page_size", "2MiB", assumed, "As for gb200"},
                             {"gpu.tflops", "2500", assumed, "As for gb200"},
                             {"gpu.memory_bandwidth", "8000GB/s", assumed, "As for gb200"},
                             {"gpu.fabric_latency", "150ns", assumed, "As for gb200"},
                             {"fabric.link_latency", "130ns", assumed, "As for gb200"},
                             {"fabric.switch_latency", "201ns", assumed, "As for gb200"}})));
  presets.push_back(
      derived(h100, "flexlink", "Eight H800s that also send through the host and the network",
              {{"pod.stations", "8", assumed, "An H800 is taken as an H100 with 200 GB/s"},
               {"multipath.host_share", "0.12", assumed,
                "By bandwidth; FlexLink (arXiv 2510.15882) moves 2% to 22% in all"},
               {"multipath.network_share", "0.05", assumed, "By bandwidth, like the host's share"},
               {"scale_out.bandwidth", "100Gb/s", assumed, "One GPU's part of the board's network cards"}}));
}

inline void add_amd_preset(std::vector<Preset>& presets) {
  using enum Origin;
  constexpr std::string_view blog = "AMD's ROCm blog on RCCL and xGMI, March 2025";
  constexpr std::string_view like_h100 = "No measurement is known; as for h100";
  presets.push_back(derived(
      {}, "mi300x", "Eight AMD Instinct MI300Xs, each linked to every other",
      {{"pod.gpus_per_node", "1", assumed, "Every peer's request is translated, as by the paper's MMU"},
       {"scale_out.pod_gpus", "8", sourced, blog},
       {"pod.stations", "8", sourced, "The same blog: seven links, so one station stays idle"},
       {"fabric.routing", "pair", sourced, "The same blog: a link for each pair"},
       {"fabric.link_bandwidth", "64GB/s", sourced, blog},
       {"fabric.efficiency", "0.75", sourced, "The same blog: about 48 GB/s are usable"},
       {"fabric.switch_latency", "0ns", sourced, "There is no switch"},
       {"fabric.credits", "128", assumed, credit_rule},
       {"gpu.tflops", "1307", sourced, "Second-hand notes on AMD's data sheet"},
       {"gpu.memory_bandwidth", "5300GB/s", assumed, "Recalled from AMD's data sheet"},
       {"gpu.fabric_latency", "50ns", assumed, like_h100},
       {"fabric.link_latency", "105ns", assumed, "No measurement is known; the sum is as for h100"},
       {"walker.read_latency", "200ns", assumed, "The local fabric and memory"}}));
}

inline void add_iommu_preset(std::vector<Preset>& presets) {
  using enum Origin;
  constexpr std::string_view sweep = "pcie-bench's sweep of read latency";
  constexpr std::string_view read = "The parts are assumed; their sum is a read with the IOMMU off, 560 ns";
  constexpr std::string_view one_level =
      "The sweep shows one TLB and one cost of a miss, so the rest takes no time";
  presets.push_back(derived(
      {}, "intel-iommu", "A PCIe device (GPU 0) and the IOMMU of an Ivy Bridge host (GPU 1)",
      {{"pod.gpus_per_node", "1", sourced, "pcie-bench: one device"},
       {"pod.stations", "1", sourced, "pcie-bench: one link"},
       {"fabric.link_bandwidth", "63015Mb/s", sourced, "PCIe 3: eight lanes of 8 GT/s, coded 128 in 130"},
       {"fabric.header_size", "24B", sourced, "PCIe 3: framing, and a header with a 64-bit address"},
       {"fabric.efficiency", "0.95", fitted, "Reads and writes of 512 B with the IOMMU off"},
       {"fabric.tags", "35", fitted, "The rate of 64 B reads times their latency, with the IOMMU off"},
       {"fabric.credits", "64", assumed, "More than the tags, so that credits never limit"},
       {"gpu.fabric_latency", "50ns", fitted, read},
       {"fabric.link_latency", "25ns", fitted, read},
       {"fabric.switch_latency", "0ns", sourced, "There is no switch"},
       {"gpu.memory_latency", "229ns", fitted, read},
       {"mmu.page_size", "4KiB", sourced, "pcie-bench: superpages were off"},
       {"mmu.level_shifts", "39,30,21,12", sourced, "The four levels of VT-d"},
       {"mmu.ordering", "station", assumed, "A hit is taken to wait for the misses before it"},
       {"l1.entries", "125", fitted, sweep},
       {"walker.read_latency", "300ns", fitted, sweep},
       {"walker.count", "5", fitted, "The rate of 64 B reads in the largest windows"},
       {"l1.latency", "1ns", assumed, one_level},
       {"l2.entries", "1", assumed, one_level},
       {"l2.ways", "1", assumed, one_level},
       {"l2.latency", "1ns", assumed, one_level},
       {"pwc.latency", "0ns", assumed, one_level}}));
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

}  // namespace ratsim::detail
