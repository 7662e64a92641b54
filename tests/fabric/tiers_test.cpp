// Tiers, split stations, several paths and the presets, against times worked out by hand.
#include "ratsim/core/settings.hpp"
#include "ratsim/fabric/clos.hpp"
#include "ratsim/sim/presets.hpp"
#include "ratsim/sim/run.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/memory_pool.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using support::settings;
using support::simulate;

Workload lone(const Transfer& transfer, int times = 1) {
  Workload workload(32);
  for (workload.add(transfer); --times > 0;) {
    workload.add(transfer, {workload.size() - 1});
  }
  return workload;
}

TEST_CASE(
    "A message takes the ports and latency of each tier that it crosses, and only scale-up is translated") {
  const Config config = settings({"spine.leaf_gpus=4", "spine.oversubscription=2:1", "scale_out.pod_gpus=8",
                                  "scale_out.oversubscription=4", "scale_across.site_gpus=16",
                                  "scale_across.distance=80km", "scale_across.oversubscription=16"});
  const auto arrival = [&](GpuId to) {
    return Clos(config, 32).send({.source = 0, .destination = to, .bytes = 256_B});
  };
  CHECK(arrival(4) == 1020_ns + 1200_ns + 2 * 2560_ps + 2 * 1280_ps);
  const Picoseconds between_pods = 120_ns + 2_us + 2 * 5120_ps + 2 * 2560_ps;
  CHECK(arrival(8) == between_pods);
  CHECK(arrival(16) == between_pods + 396800_ns + 2 * 5120_ps);

  const RunResult spine = simulate(lone({0, 4, 0_npa, 256_B}), config);
  CHECK(spine.time == 2228_ns + 1280_ns + 2560_ps + 270_ns + 1140_ns + 1200_ns);
  const RunResult across = simulate(lone({0, 16, 0_npa, 256_B}), config);
  CHECK(across.time == arrival(16) + 270_ns + 2240_ns + 396800_ns);
  CHECK((across.time == across.ideal_time && across.stats.network_requests == 1 && across.pages == 0));
}

TEST_CASE("Oversubscription limits the rate between leaves") {
  // Eight GPUs each send 8 x 256 KiB to the other leaf, whose 16 planes carry 3,200 GB/s.
  const RunResult result =
      simulate(alltoall({16, 4_MiB}), settings({"spine.leaf_gpus=8", "spine.oversubscription=4"}));
  CHECK(to_nanoseconds(result.ideal_time) == Approx(2430 + 2400 + 8 * 8 * 262144 / 3200.0).epsilon(0.005));
}

TEST_CASE("A split station has twice the tags, slower ports and one L1") {
  const Workload workload = lone({0, 4, 0_npa, 8_KiB});
  const RunResult split = simulate(workload, settings({"pod.station_ports=2", "fabric.tags=1"}));
  CHECK(split.ideal_time == 1031_ns + 5120_ps + 1410_ns);
  CHECK(split.stats.mmu.outcomes[Outcome::l1_merge] == 16);
}

TEST_CASE("A large transfer is split over three paths, and ends with the slowest") {
  const Config config = settings({"multipath.host_share=25%", "multipath.network_share=0.125"});
  const RunResult result = simulate(lone({0, 4, 0_npa, 1_MiB}), config);
  CHECK((result.stats.remote_requests == 2560 && result.stats.host_requests == 1024 &&
         result.stats.network_requests == 512));
  CHECK(result.stats.bytes == 1_MiB);
  CHECK(Clos(config, 8).send({.source = 0, .destination = 4, .bytes = 1_MiB}) == 2120_ns + 1025 * 8_ns);
  CHECK(result.time == 2120_ns + 1025 * 8_ns + 270_ns + 2240_ns);
  CHECK(simulate(lone({0, 4, 0_npa, 1_MiB - 1_B}), config).stats.host_requests == 0);
}

TEST_CASE("The presets have the latencies and rates of their sources") {
  const auto warm = [](std::string_view name, Op op) {
    const Transfer access{0, 4, 0_npa, 8_B, op};
    return to_nanoseconds(simulate(lone(access, 2), preset(name)).time -
                          simulate(lone(access), preset(name)).time);
  };
  CHECK(warm("h100", Op::load) == Approx(826).margin(4));
  CHECK(warm("cxl", Op::load) == Approx(658).margin(4));
  CHECK(warm("gb200", Op::load) == Approx(1727).margin(4));
  CHECK(warm("ualink", Op::store) - (4 * 120 + 150 + 50) == Approx(980).margin(4));
  const auto rate = [](std::string_view name) {
    return 16777216 / to_nanoseconds(simulate(lone({0, 4, 0_npa, 32_MiB}), preset(name)).ideal_time -
                                     simulate(lone({0, 4, 0_npa, 16_MiB}), preset(name)).ideal_time);
  };
  // 20 of each link's 25 GB/s, as NCCL's maintainer gives for SMs.
  CHECK(rate("h100") == Approx(18 * 20).epsilon(0.005));
  CHECK(rate("a100") == Approx(12 * 20).epsilon(0.005));
  CHECK(rate("gb200") == Approx(717).epsilon(0.01));
  CHECK(rate("mi300x") == Approx(48).epsilon(0.005));
  CHECK(rate("ualink") == Approx(0.93 * 1600).epsilon(0.01));
  CHECK(rate("rubin") == Approx(2 * rate("gb200")).epsilon(0.01));
}

TEST_CASE("NVIDIA's tables take five reads for a 2 MiB page, four for 512 MiB and three for 256 GiB") {
  const auto reads = [](const std::string& change) {
    Config config = preset("gb200");
    set(config, change);
    if (change.starts_with("mmu.map")) {
      set(config, "mmu.large_pages=512MiB,256GiB");
    }
    return simulate(lone({0, 4, 0_npa, 8_B}), config).stats.mmu.table_reads;
  };
  CHECK(reads("mmu.map=0x0:0x0:2MiB") == 5);
  CHECK(reads("mmu.map=0x0:0x0:1GiB") == 4);
  CHECK(reads("mmu.page_size=512MiB") == 4);
  CHECK(reads("mmu.map=0x0:0x0:256GiB") == 3);
}

TEST_CASE("A memory card walks once, and its range TLB answers for every later page") {
  const RunResult result =
      simulate(collective({.kind = CollectiveKind::all_gather, .gpus = 3, .size = 24_MiB}, MemoryPool{}),
               preset("cxl"));
  CHECK(result.stats.mmu.walks == 6);
  CHECK(result.stats.mmu.range_hits == 6UL * 2);
}

TEST_CASE("Every preset is usable, is its own nearest, and says where each of its values is from") {
  for (const Preset& known : all_presets()) {
    INFO(known.name);
    Config config = preset(known.name);
    validate(config);
    config.walker.count = 7;
    CHECK(nearest_preset(config).name == known.name);
    for (const SourcedSetting& setting : sources_of(config, known)) {
      REQUIRE((setting.origin == Origin::changed) == (setting.info.key == "walker.count"));
      REQUIRE((setting.origin == Origin::changed || setting.value == get(Config(), setting.info.key) ||
               !setting.basis.empty()));
    }
  }
  CHECK_REFUSED("the presets are: paper, ualink", preset("v100"));
}

TEST_CASE("Tiers that do not nest, and ratios out of range, are refused") {
  CHECK_REFUSED("scale_out.pod_gpus: 6 is not a multiple of pod.gpus_per_node",
                validate(settings({"scale_out.pod_gpus=6"})));
  CHECK_REFUSED("not a multiple of spine.leaf_gpus",
                validate(settings({"scale_out.pod_gpus=8", "spine.leaf_gpus=3"})));
  CHECK_REFUSED("needs scale_out.pod_gpus", validate(settings({"scale_across.site_gpus=8"})));
  CHECK_REFUSED("spine.oversubscription: must be from 1 to 1000",
                validate(settings({"spine.oversubscription=0.5"})));
  CHECK_REFUSED("fabric.efficiency: must be from 0.01 to 1", validate(settings({"fabric.efficiency=93"})));
  CHECK_REFUSED("is not a ratio", settings({"spine.oversubscription=3:2"}));
  CHECK_REFUSED("add up to more than 1",
                validate(settings({"multipath.host_share=60%", "multipath.network_share=60%"})));
  CHECK_REFUSED("pod.station_ports: must be from 1 to 4", validate(settings({"pod.station_ports=5"})));
  CHECK_REFUSED("more than 256 planes", validate(settings({"pod.stations=128", "pod.station_ports=4"})));
  CHECK_REFUSED("has no unit", settings({"scale_across.distance=10"}));
}

}  // namespace
