// The mechanisms that need a pod.
#include "ratsim/sim/pod.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/pretranslate.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using support::settings;
using support::simulate;

Workload one_store() {
  Workload workload(8);
  workload.add({.source = 0, .destination = 4, .bytes = 256_B});
  return workload;
}

TEST_CASE("Pre-translation hides a cold walk only if its lead is long enough") {
  // The request ahead reaches the MMU in cycle 1,021 and has its answer at 2,301. The store arrives at the
  // lead + 1,026.
  const auto added = [](const char* lead) {
    return simulate(one_store(), settings({std::string("pretranslate.lead=") + lead})).added();
  };
  CHECK(added("1275ns") == 50_ns);
  CHECK(added("1000ns") == 276_ns);
  CHECK(added("off") == 1280_ns);
}

TEST_CASE("Five microseconds of lead bring the paper's case from 1.44 to 1.03 or less") {
  const RunResult result = simulate(alltoall({16, 1_MiB}), settings({"pretranslate.lead=5us"}), 2);
  CHECK(result.iterations[0].slowdown() <= 1.03);
  CHECK(result.time == result.iterations[0].time + result.iterations[1].time);
  // 16 sources, 12 peers and 16 stations; no more walks and no more payload.
  const PodStats& first = result.iterations[0].stats;
  CHECK((first.pretranslations == 3072 && first.mmu.walks == 16 && first.bytes == 15_MiB));
}

TEST_CASE("One request goes ahead for each page and station that a source will use") {
  Workload workload(8);
  workload.add({.source = 0, .destination = 4, .npa = 0x1fff10_npa, .bytes = 512_B});
  workload.add({.source = 0, .destination = 4, .npa = 0x201000_npa, .bytes = 1_B});
  workload.add({.source = 0, .destination = 1, .bytes = 1_MiB});
  const Workload ahead = with_pretranslation(workload, settings({"pretranslate.lead=1us"}));
  REQUIRE(ahead.size() == 6);
  CHECK(ahead.transfer(2)->earliest == 1_us);
  CHECK(*ahead.transfer(3) == Transfer{0, 4, 0x1fff10_npa, 1_B, Op::translate});
  CHECK((ahead.transfer(4)->npa == 0x200000_npa && ahead.transfer(5)->npa == 0x200100_npa));
  CHECK(with_pretranslation(workload, settings({"pretranslate.pages=1"})).size() == 5);
}

TEST_CASE("A guide starts the walk at the launch, from the layout or from the iteration before") {
  // The walk ends at 1,280, and the store arrives in cycle 1,026.
  CHECK(simulate(one_store(), settings({"prefetch.guide=layout"})).added() == 254_ns);
  // The second launch is at 3,718.56 ns, so its walk ends at 3,719 + 100 + 1,280, and its store arrives at
  // 4,744.
  const RunResult profiled =
      simulate(one_store(), settings({"prefetch.guide=profile", "shootdown.at_launch=true"}), 2);
  CHECK(profiled.iterations[0].stats.round_trips.translation == 1280_ns);
  CHECK(profiled.iterations[1].stats.round_trips.translation == 355_ns);
}

TEST_CASE("A pod refuses a guess that would be used earlier than a store can wait for its check") {
  CHECK_REFUSED("speculation.window: would let a store commit",
                Pod<>(settings({"speculation.entries=1", "speculation.window=271ns"})));
}

TEST_CASE("A host can remap a pod's page between collectives, but not during one") {
  Pod<> pod(settings({"mmu.strict=true", "mmu.map=0x0:0x0:2MiB", "shootdown.latency=2us"}), {.gpus = 8});
  pod.launch(one_store());
  CHECK_REFUSED("only while it is idle", pod.shoot_down(4));
  CHECK(pod.drain().back().faults == 0);
  pod.unmap(4, 0x0_npa, 2_MiB);
  pod.launch(one_store());
  CHECK(pod.drain().back().faults == 1);
  // The station is held from 3,719 to 5,719, and the walk is cold again.
  CHECK(pod.now() == 5719_ns + 1280_ns + 2560_ps + 270_ns + 1140_ns);
  pod.remap(4, {0x0_npa, 0x200000_spa, 2_MiB});
  pod.launch(one_store());
  CHECK(pod.drain().back().faults == 0);
}

}  // namespace
