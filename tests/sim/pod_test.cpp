// Times worked out by hand from docs/timing.md.
#include "ratsim/sim/pod.hpp"

#include <stdexcept>

#include "ratsim/sim/run.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using support::settings;
using support::simulate;

Workload only(const Transfer& transfer) {
  Workload workload(8);
  workload.add(transfer);
  return workload;
}

TEST_CASE("Two cold hops are exact, as a graph or added by the host") {
  const Transfer first{.source = 0, .destination = 4, .bytes = 256_B};
  const Transfer second{.source = 4, .destination = 8, .bytes = 256_B};
  Pod<> pod({}, {.gpus = 12});
  std::vector<StepEvent> events;
  if (GENERATE(true, false)) {
    Workload workload(12);
    workload.add(second, {workload.add(first)});
    pod.launch(workload);
  } else {
    pod.submit(0, first);
    CHECK(pod.advance(2578559_ps).empty());
    events.push_back(pod.advance(2578560_ps)[0]);
    pod.submit(1, second);
  }
  std::ranges::copy(pod.drain(), std::back_inserter(events));
  CHECK(events == std::vector<StepEvent>{{0, Milestone::delivered, 2578560_ps},
                                         {0, Milestone::complete, 3718560_ps},
                                         {1, Milestone::delivered, 5156560_ps, 0, 2578560_ps},
                                         {1, Milestone::complete, 6296560_ps, 0, 2578560_ps}});
  CHECK(pod.idle());
}

TEST_CASE("Each kind of request has its idle round trip") {
  const auto ideal = [](GpuId destination, Op op) {
    return simulate(only({.destination = destination, .bytes = 200_B, .op = op})).ideal_time;
  };
  CHECK(ideal(4, Op::store) == 2430_ns + 3 * 2_ns);
  CHECK(ideal(4, Op::atomic) == 2430_ns + 5 * 2_ns);
  // The command takes 160 ps at each port, and waits at the MMU for the edge at 1,021 ns.
  CHECK(ideal(4, Op::load) == 2430_ns + 1_ns + 160_ps + 2 * 2_ns);
  CHECK(ideal(1, Op::store) == 1230_ns + 2 * 125_ps);
  CHECK(ideal(1, Op::load) == 1230_ns + 2 * 10_ps + 2 * 125_ps);
}

TEST_CASE("The wait for a credit is a part of the round trip") {
  Workload two(8);
  two.add({.source = 0, .destination = 4, .bytes = 512_B});
  const RoundTrips trips =
      simulate(two, settings({"fabric.routing=pair", "fabric.credits=1"})).stats.round_trips;
  // The first request reaches the MMU at 1,026 ns, is done 1,280 ns later and passes the port in 2.56 ns. Its
  // credit is back 300 ns after that. The second has been at the switch's port since 725.12 ns.
  CHECK(trips.credits == 1026_ns + 1280_ns + 2560_ps + 300_ns - 725120_ps);
  CHECK(simulate(two, settings({"fabric.routing=pair"})).stats.round_trips.credits == 0_ps);
}

TEST_CASE("Communication is the time in which any transfer is under way") {
  Workload spaced(8);
  const StepId first = spaced.add({.source = 0, .destination = 4, .bytes = 256_B});
  spaced.add({.source = 1, .destination = 5, .bytes = 256_B, .earliest = 1_us});
  const StepId compute = spaced.add_delay({.gpu = 0, .duration = 50_us}, {first});
  spaced.add({.source = 0, .destination = 0, .bytes = 256_B}, {compute});
  spaced.add({.source = 2, .destination = 6, .bytes = 256_B, .earliest = 20_us});
  // An idle round trip takes 2,438.56 ns, and the first two overlap by all but 1 us.
  const Times communication = simulate(spaced).communication;
  CHECK(communication.ideal_time == 2 * 2'438'560_ps + 1_us);
  CHECK(communication.added() == 2 * 1280_ns);
}

TEST_CASE("The parts of a round trip are where the rules put them") {
  const PodStats stats = simulate(only({.destination = 4, .bytes = 256_B})).stats;
  CHECK(stats.round_trips == RoundTrips{122560_ps, 903440_ps, 1280_ns, 2560_ps, 270_ns, 1140_ns});
}

TEST_CASE("Traffic inside a node is not translated") {
  const RunResult result = simulate(alltoall({.gpus = 4}));
  CHECK(result.stats.mmu.requests() == 0);
  CHECK(result.stats.node_requests == 4ULL * 3 * 1024);
  CHECK(result.added() == 0_ps);
}

TEST_CASE("One tag or one credit lets a request through for each turn of its loop") {
  const Workload two = only({.destination = 4, .bytes = 512_B});
  const Picoseconds one = 2438560_ps;
  CHECK(simulate(two, settings({"fabric.routing=pair", "fabric.tags=1"})).ideal_time == 2 * one - 560_ps);
  // The credit is back at 1,328.56 ns, so the second request reaches the MMU at edge 1,632.
  CHECK(simulate(two, settings({"fabric.routing=pair", "fabric.credits=1"})).ideal_time ==
        one + (1632_ns - 1026_ns));
}

TEST_CASE("Launch, step and copy costs add up") {
  Workload workload(2);
  const StepId copy = workload.add({.bytes = 1000_B});
  workload.add_delay({.duration = 7_ns}, {copy});
  CHECK(simulate(workload).time == 7_ns);
  CHECK(simulate(workload,
                 settings({"gpu.launch_latency=1us", "gpu.step_latency=20ns", "gpu.copy_bandwidth=10GB/s"}))
            .time == 1127_ns);
}

TEST_CASE("A transfer counts its faults") {
  Pod<> pod(settings({"mmu.strict=true"}), {.gpus = 8});
  pod.map(4, {.npa = 0x0_npa, .bytes = 2_MiB});
  pod.submit(0, {.destination = 4, .npa = 0x1fff00_npa, .bytes = 1_KiB});
  CHECK(pod.drain().back().faults == 3);
}

TEST_CASE("A pod refuses work that it cannot do, and takes none of it") {
  Pod<> pod(settings({"mmu.level_shifts=30,21,12"}), {.gpus = 8});
  Workload workload = only({.destination = 4, .bytes = 1_B});
  workload.add({.destination = 4, .npa = 0x7fffffffff_npa, .bytes = 2_B});
  CHECK_REFUSED("beyond the 39 bits", pod.launch(workload));
  CHECK_REFUSED("the workload has 9 GPUs", pod.launch(Workload(9)));
  CHECK(pod.idle());
  pod.advance(1_ns);
  CHECK_REFUSED("back to 0ns", pod.advance(0_ns));
  CHECK_REFUSED("l1.entries: the tables of 1024 MMU(s)",
                Pod<>(settings({"l1.entries=65536"}), {.gpus = 1024}));
}

TEST_CASE("Later iterations find the pod warm") {
  const RunResult result = simulate(alltoall({}), {}, 3);
  REQUIRE(result.iterations.size() == 3);
  CHECK(result.iterations[0].stats.mmu.walks == 16);
  CHECK(result.iterations[2].stats.mmu.outcomes.share(Outcome::l1_hit) == 1.0);
  CHECK(to_nanoseconds(result.iterations[2].added()) == Approx(50).margin(1));
  CHECK(result.time == result.iterations[0].time + result.iterations[1].time + result.iterations[2].time);
}

TEST_CASE("Threads change nothing, progress rises to one, and a run can be abandoned") {
  const Workload workload = alltoall({.gpus = 6, .size = 3000_KiB});
  const std::uint32_t threads = GENERATE(1U, 2U);
  std::vector<double> fractions;
  CHECK(run(workload, {}, {.threads = threads, .on_progress = [&](double done) {
                             fractions.push_back(done);
                           }}) == simulate(workload));
  CHECK(std::ranges::is_sorted(fractions));
  CHECK(fractions.back() == 1.0);
  CHECK_THROWS_AS(
      run(workload, {}, {.threads = threads, .on_progress = [](double) { throw std::range_error("stop"); }}),
      std::range_error);
}

TEST_CASE("The smallest and the largest pod run") {
  CHECK(simulate(alltoall({.gpus = 2, .size = 512_B}), settings({"pod.gpus_per_node=1"}))
            .stats.mmu.requests() == 2);
  Workload incast(1024);
  for (GpuId source = 4; source < 1024; ++source) {
    incast.add({.source = source, .bytes = 256_B});
  }
  // All 1,020 requests pass one port into the local fabric, behind one cold walk.
  CHECK(simulate(incast).time == 3718560_ps + 1019 * 2560_ps);
}

TEST_CASE("A 5 GiB transfer keeps all its bytes and pages", "[long]") {
  const PodStats stats = simulate(only({.destination = 4, .bytes = 5_GiB})).stats;
  CHECK(stats.bytes.count() == 5'368'709'120U);
  CHECK(stats.mmu.requests() == 5'368'709'120U / 256);
  CHECK(stats.mmu.walks == 2560);
}

}  // namespace
