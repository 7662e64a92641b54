#include <map>
#include <set>

#include "ratsim/core/settings.hpp"
#include "ratsim/fabric/credits.hpp"
#include "ratsim/sim/presets.hpp"
#include "ratsim/sim/run.hpp"
#include "ratsim/sim/setting_notes.hpp"
#include "support/catch.hpp"
#include "support/random_settings.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using support::settings;

/// Scattered, dependent traffic of every kind, which keeps each resource of a small pod busy.
Workload busy_workload() {
  support::Dice dice(5);
  Workload workload(4);
  for (StepId step = 0; step < 1200; ++step) {
    const Npa npa(dice.between(0, 5) * (support::Int{1} << 30) + dice.between(0, 3) * (1 << 21) +
                  dice.between(0, 15) * 256);
    const Transfer transfer{.source = support::u32(dice.between(0, 3)),
                            .destination = support::u32(dice.between(0, 3)),
                            .npa = npa,
                            .bytes = 1_KiB};
    workload.add(transfer, step < 200 ? std::vector<Dependency>{} : std::vector<Dependency>{step - 200});
  }
  return workload;
}

TEST_CASE("Every setting changes a result") {
  const std::map<std::string_view, std::string> changes = {
      {"mmu.clock", "700MHz"},
      {"mmu.page_size", "4MiB"},
      {"mmu.level_shifts", "39,30,21,12"},
      {"mmu.strict", "false"},
      {"mmu.map", "0x0:0x0:2GiB"},
      {"l1.entries", "8"},
      {"l1.ways", "1"},
      {"l1.latency", "40ns"},
      {"l1.mshrs", "2"},
      {"l1.mshr_targets", "2"},
      {"l1.policy", "fifo"},
      {"l2.entries", "2"},
      {"l2.ways", "4"},
      {"l2.latency", "90ns"},
      {"l2.mshrs", "2"},
      {"l2.ports", "2"},
      {"l2.policy", "fifo"},
      {"pwc.entries", "2,2,2,2"},
      {"pwc.ways", "1"},
      {"pwc.latency", "0ns"},
      {"pwc.policy", "fifo"},
      {"walker.count", "2"},
      {"walker.read_latency", "100ns"},
      {"pod.gpus_per_node", "1"},
      {"pod.stations", "3"},
      {"fabric.link_bandwidth", "400Gb/s"},
      {"fabric.link_latency", "100ns"},
      {"fabric.switch_latency", "100ns"},
      {"fabric.request_size", "128B"},
      {"fabric.header_size", "16B"},
      {"fabric.tags", "4"},
      {"fabric.credits", "4"},
      {"fabric.routing", "pair"},
      {"gpu.fabric_latency", "100ns"},
      {"gpu.memory_latency", "100ns"},
      {"gpu.launch_latency", "1us"},
      {"gpu.start_skew", "1us"},
      {"gpu.skew_seed", "2"},
      {"gpu.step_latency", "1us"},
      {"gpu.issue_bandwidth", "50GB/s"},
      {"gpu.copy_bandwidth", "1GB/s"},
      {"node.latency", "100ns"},
      {"node.bandwidth", "10GB/s"},
      {"mmu.seed", "l1.policy=random 2"},
      {"l1.index", "l1.ways=1 hashed"},
      {"l2.index", "hashed"},
      {"pwc.index", "hashed"},
      {"walker.order", "walker.count=1 round_robin"},
      {"walker.line_entries", "8"},
      {"mmu.ordering", "station"},
      {"l1.shared_by", "2"},
      {"l2.banks", "fabric.routing=pair 2"},
      {"l3.entries", "8"},
      {"l3.ways", "l3.entries=16 1"},
      {"l3.latency", "l3.entries=16 10ns"},
      {"l3.policy", "l3.entries=16 random"},
      {"l3.index", "l3.entries=16 l3.ways=1 hashed"},
      {"walker.table", "flat"},
      {"walker.buckets", "walker.table=hashed 2"},
      {"forward.walkers", "walker.count=1 forward.threshold=1 2"},
      {"forward.threshold", "walker.count=1 forward.walkers=2 1"},
      {"forward.round_trip", "walker.count=1 forward.walkers=2 forward.threshold=1 10ns"},
      {"forward.held", "walker.count=1 forward.walkers=2 forward.threshold=1 0.5"},
      {"forward.false_positives", "walker.count=1 forward.walkers=2 forward.threshold=1 forward.held=0.5 1"},
      {"pretranslate.lead", "1us"},
      {"pretranslate.pages", "pretranslate.lead=1us mmu.page_size=4KiB 1"},
      {"prefetch.policy", "next_page"},
      {"prefetch.guide", "layout"},
      {"prefetch.level", "prefetch.policy=next_page l1"},
      {"prefetch.ahead", "prefetch.policy=next_page 2"},
      {"prefetch.queue", "prefetch.guide=layout 1"},
      {"prefetch.rows", "prefetch.policy=distance 1"},
      {"speculation.entries", "4"},
      {"speculation.region", "speculation.entries=4 2MiB"},
      {"speculation.window", "speculation.entries=4 10ns"},
      {"speculation.penalty", "speculation.entries=4 speculation.region=8GiB 10ns"},
      {"mmu.large_pages", "1GiB"},
      {"mmu.coalesce", "4"},
      {"range.entries", "1"},
      {"mmu.fragment_size", "mmu.strict=false mmu.map=[] mmu.coalesce=4 4MiB"},
      {"isolation.check", "true"},
      {"isolation.check_latency", "isolation.check=true 1ns"},
      {"isolation.grants", "isolation.check=true 0x0:1GiB:rw:all,0x0:1MiB:-:2:1"},
      {"isolation.private_entries", "true"},
      {"isolation.way_partitions", "2"},
      {"isolation.walker_partitions", "walker.count=2 2"},
      {"shootdown.latency", "shootdown.at_launch=true 5us"},
      {"shootdown.at_launch", "true"},
      {"pod.station_ports", "2"},
      {"fabric.efficiency", "93%"},
      {"spine.leaf_gpus", "2"},
      {"spine.oversubscription", "spine.leaf_gpus=2 4:1"},
      {"spine.latency", "spine.leaf_gpus=2 1us"},
      {"scale_out.pod_gpus", "2"},
      {"scale_out.bandwidth", "scale_out.pod_gpus=2 100Gb/s"},
      {"scale_out.latency", "scale_out.pod_gpus=2 1us"},
      {"scale_out.tags", "scale_out.pod_gpus=2 4"},
      {"scale_out.oversubscription", "scale_out.pod_gpus=2 2.5"},
      {"scale_across.site_gpus", "scale_out.pod_gpus=2 2"},
      {"scale_across.distance", "scale_out.pod_gpus=2 scale_across.site_gpus=2 500m"},
      {"scale_across.latency", "scale_out.pod_gpus=2 scale_across.site_gpus=2 1us"},
      {"scale_across.oversubscription", "scale_out.pod_gpus=2 scale_across.site_gpus=2 8"},
      {"host.bandwidth", "multipath.least_size=0 multipath.host_share=0.5 1GB/s"},
      {"host.latency", "multipath.least_size=0 multipath.host_share=0.5 5us"},
      {"host.tags", "multipath.least_size=0 multipath.host_share=0.5 2"},
      {"multipath.host_share", "multipath.least_size=0 0.25"},
      {"multipath.network_share", "multipath.least_size=0 0.25"},
      {"multipath.balance", "multipath.least_size=0 multipath.host_share=0.5 true"},
      {"multipath.least_size", "multipath.host_share=0.5 1KiB"}};
  const Config base =
      settings({"pod.gpus_per_node=2", "pod.stations=2", "l1.entries=4", "l2.entries=8",
                "pwc.entries=4,4,4,4", "gpu.start_skew=50ns", "mmu.strict=true", "mmu.map=0x0:0x0:5GiB"});
  const std::set<std::string_view> roofline = {"gpu.tflops", "gpu.memory_bandwidth", "gpu.compute_efficiency",
                                               "gpu.memory_efficiency"};
  const Workload workload = busy_workload();
  const RunResult unchanged = support::simulate(workload, base, 2);
  for (const SettingInfo& info : all_settings()) {
    INFO(info.key);
    if (info.key.starts_with("nccl.") || info.key.starts_with("cost.") || roofline.contains(info.key)) {
      continue;  // They shape a workload or the cost, and have tests beside those.
    }
    // The last of an extension's words is its value, and the others turn on what it tunes.
    const std::vector<std::string_view> words = detail::split(changes.at(info.key), " ");
    Config config = base;
    std::for_each(words.begin(), words.end() - 1,
                  [&](std::string_view assignment) { set(config, assignment); });
    const RunResult before = words.size() > 1 ? support::simulate(workload, config, 2) : unchanged;
    Config reread = config;
    set(config, info.key, words.back());
    CHECK(support::simulate(workload, config, 2).iterations != before.iterations);

    set(reread, info.key, get(config, info.key));
    CHECK(reread == config);
  }
}

TEST_CASE("Every preset has the credits of the rule, and no setting that does nothing") {
  // Two ports of 2.56 ns, two links of 300 ns and a hit of 50 ns.
  CHECK(credit_loop_requests(Config()) == Approx(655.12 / 2.56));
  for (const Preset& known : all_presets()) {
    INFO(known.name);
    const Config config = preset(known);
    // The IOMMU's tags are what limits its device.
    CHECK(config.fabric.credits == (known.name == "intel-iommu" ? 64 : credits_for(config)));
    CHECK(notes_on(config).empty());
  }
}

TEST_CASE("A setting that tunes something which is off gets a note") {
  using Notes = std::vector<std::string>;
  CHECK(notes_on(settings({"prefetch.ahead=2"})) ==
        Notes{"prefetch.ahead has no effect without prefetch.policy or prefetch.guide"});
  CHECK(notes_on(settings({"prefetch.ahead=2", "prefetch.policy=stride"})).empty());
  CHECK(notes_on(std::vector{settings({"prefetch.ahead=2"}), settings({"prefetch.policy=stride"})}).empty());
  CHECK(notes_on(settings({"mmu.coalesce=8", "mmu.fragment_size=2MiB"})).size() == 1);
  CHECK_THAT(notes_on(settings({"fabric.credits=64"})).at(0), contains("25%") && contains("credits=512"));
}

TEST_CASE("A bad setting is refused by its key") {
  const std::map<std::string, std::string> cases = {
      {"l2.entires=32", "'l2.entires': unknown setting; the nearest is l2.entries"},
      {"walkers.count=1", "the nearest is walker.count"},
      {"l2.entries", "is not KEY=VALUE"},
      {"l2.entries=0", "l2.entries: must be from 1"},
      {"l2.entries=33", "l2.ways: 2 ways do not divide l2.entries"},
      {"l2.entries=-4", "l2.entries: '-4' is negative"},
      {"l2.entries=4294967296", "l2.entries: '4294967296' is more than"},
      {"l1.latency=50", "l1.latency: '50' has no unit"},
      {"l1.latency=0ns", "l1.latency: must be at least one cycle"},
      {"l1.ways=all", "(or write full)"},
      {"l1.mshrs=0", "l1.mshrs: must be from 1"},
      {"l2.policy=mru", "l2.policy: 'mru' is not one of lru, fifo"},
      {"pwc.entries=16,3,64,128", "pwc.ways: 2 ways do not divide pwc.entries, which is 3"},
      {"l2.index=xor", "l2.index: 'xor' is not one of modulo, hashed"},
      {"l1.policy=drrip", "l1.policy: drrip needs two sets"},
      {"walker.order=lifo", "walker.order: 'lifo' is not one of fifo, round_robin"},
      {"prefetch.policy=markov", "prefetch.policy: 'markov' is not one of none, next_page"},
      {"prefetch.level=l3", "prefetch.level: 'l3' is not one of l1, l2"},
      {"prefetch.ahead=0", "prefetch.ahead: must be from 1"},
      {"mmu.coalesce=3", "mmu.coalesce: must be a power of two"},
      {"mmu.large_pages=1MiB", "mmu.large_pages: must be rising powers of two above"},
      {"isolation.way_partitions=4", "isolation.way_partitions: 4 does not divide the 2 ways of the l2"},
      {"isolation.walker_partitions=3", "3 does not divide walker.count"},
      {"isolation.grants=0x0:2MiB:x:all", "is not NPA:SIZE:RIGHTS:SOURCE"},
      {"isolation.grants=0x0:2MiB:r:1", "isolation.grants: would change nothing"},
      {"walker.count=0", "walker.count: must be from 1"},
      {"mmu.page_size=3MiB", "mmu.page_size: must be a power of two"},
      {"mmu.page_size=2KiB", "mmu.page_size: must be a power of two from 4KiB"},
      {"mmu.page_size=0B", "mmu.page_size: must be a power of two"},
      {"mmu.level_shifts=12,21", "mmu.level_shifts: must be a list that falls"},
      {"mmu.level_shifts=[]", "mmu.level_shifts: must be a list"},
      {"mmu.clock=0Hz", "mmu.clock: must be from"},
      {"mmu.map=0x0:0x0:1MiB", "mmu.map: cannot map 1MiB"},
      {"pod.stations=0", "pod.stations: must be from 1"},
      {"pod.gpus_per_node=0", "pod.gpus_per_node: must be from 1"},
      {"fabric.link_bandwidth=0Gb/s", "fabric.link_bandwidth: must be at least"},
      {"fabric.link_latency=2s", "fabric.link_latency: must be from zero to one second"},
      {"fabric.request_size=100B", "fabric.request_size: must be a power of two"},
      {"fabric.tags=0", "fabric.tags: must be from 1"},
      {"fabric.credits=0", "fabric.credits: must be from 1"},
      {"fabric.routing=ecmp", "fabric.routing: 'ecmp' is not one of stripe, hash, pair"},
      {"gpu.issue_bandwidth=0GB/s", "gpu.issue_bandwidth: must be at least"},
      {"gpu.copy_bandwidth=0GB/s", "gpu.copy_bandwidth: must be at least"}};
  for (const auto& bad : cases) {
    CHECK_REFUSED(bad.second, validate(settings({bad.first})));
  }
}

TEST_CASE("A latency in cycles stays in cycles whenever the clock is set") {
  const auto cold = [](const Config& config) {
    return support::translate(support::at_station_zero({{0, 0}}), config)[0].parts;
  };
  CHECK(cold(settings({"l1.latency=7cycles", "mmu.clock=2GHz"})).l1 == 7_cycles);
  CHECK(cold(settings({"l1.latency=7cycles", "mmu.clock=2GHz"})).l2 == 200_cycles);
  CHECK(cold(settings({"l1.latency=1001ps"})).l1 == 2_cycles);
}

}  // namespace
