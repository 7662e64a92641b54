#include "ratsim/analytic/estimate.hpp"

#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using support::settings;

TEST_CASE("The estimate of the paper's case is the sum worked out by hand") {
  // 2,430 ns of latency, three ports and half a cycle; three GPUs ahead at the first port; 191 more requests.
  const double ideal = 2430 + 3 * 2.56 + 0.5 + 3 * 2.56 + 191 * 2.56;
  const Estimate guess = estimate(AllToAll{16, 1_MiB});
  CHECK(to_nanoseconds(guess.ideal_time) == Approx(ideal).margin(0.001));
  CHECK(guess.added() == 1280_ns);
  CHECK(guess.bytes == 15_MiB);
  CHECK(guess.bottleneck == Resource::latency);
  CHECK(guess.added_by == Resource::cold_walk);
  CHECK(estimate(AllToAll{16, 1_MiB}, settings({"gpu.launch_latency=5us"})).time == guess.time + 5_us);
}

TEST_CASE("The estimate names the resource that is starved, and follows the simulation there") {
  struct Case {
    Resource bottleneck;
    AllToAll shape;
    std::vector<std::string> changes;
  };
  const AllToAll paged{24, 1536_KiB, 2_MiB};
  const Case starved = GENERATE_COPY(values<Case>({
      {Resource::links, {8, 2_MiB}, {"fabric.link_bandwidth=50Gb/s"}},
      {Resource::tags, {8, 2_MiB}, {"fabric.tags=32"}},
      {Resource::credits, {8, 2_MiB}, {"fabric.credits=16"}},
      {Resource::node_link, {8, 2_MiB}, {"node.bandwidth=50GB/s"}},
      {Resource::issue_port, {8, 2_MiB}, {"gpu.issue_bandwidth=100GB/s"}},
      {Resource::copy_engine, {8, 2_MiB}, {"gpu.copy_bandwidth=10GB/s"}},
      {Resource::mmu_clock, {8, 8_MiB}, {"mmu.clock=50MHz"}},
      {Resource::mmu_clock, {8, 1_MiB}, {"mmu.clock=100MHz"}},
      {Resource::walkers, {8, 4_MiB}, {"mmu.page_size=64KiB", "walker.count=1"}},
      {Resource::l2_mshrs, {8, 4_MiB}, {"mmu.page_size=64KiB", "l2.mshrs=1", "l2.latency=1ns"}},
      {Resource::l1_mshrs, {8, 4_MiB}, {"mmu.page_size=64KiB", "l1.mshrs=1"}},
      {Resource::l2_ports,
       {8, 4_MiB},
       {"mmu.page_size=4KiB", "mmu.clock=250MHz", "l1.mshrs=1024", "l2.entries=4096"}},
      {Resource::l1_capacity, paged, {"l1.entries=4", "l1.mshrs=4"}},
      {Resource::l2_capacity, paged, {"l1.entries=4", "l1.mshrs=4", "l2.entries=4"}},
  }));
  INFO(to_string(starved.bottleneck));
  const Config config = settings(starved.changes);
  const Estimate guess = estimate(starved.shape, config);
  CHECK(to_string(guess.bottleneck) == to_string(starved.bottleneck));
  CHECK(to_nanoseconds(guess.time) ==
        Approx(to_nanoseconds(support::simulate(alltoall(starved.shape), config).time)).epsilon(0.1));
}

TEST_CASE("An estimate with nothing to translate adds nothing") {
  const Estimate one_node = estimate(AllToAll{4, 1_MiB});
  CHECK(one_node.slowdown() == 1);
  CHECK(one_node.added_by == Resource::none);
  CHECK(to_nanoseconds(one_node.time) ==
        Approx(to_nanoseconds(support::simulate(alltoall({4, 1_MiB})).time)).epsilon(0.01));
  CHECK(estimate(AllToAll{16, 0_B}).time == 0_ps);
}

TEST_CASE("An estimate is sane for any pod, size and routing") {
  for (const std::string routing : {"stripe", "hash", "pair"}) {
    for (const GpuId gpus : {5U, 17U, 1024U}) {
      for (const Bytes size : {1_B, 1000_B, 3_MiB + 1_B, 4096_GiB}) {
        INFO(routing << ", " << gpus << " GPUs, " << size.count() << " bytes");
        const Estimate guess = estimate(AllToAll{gpus, size}, settings({"fabric.routing=" + routing}));
        CHECK(guess.ideal_time > 2430_ns);
        CHECK(guess.time >= std::max(guess.ideal_time, 3710_ns));
        CHECK(guess.translation_latency >= 50_ns);
        CHECK(guess.translation_share() < 1);
      }
    }
  }
}

TEST_CASE("With default settings, an All-to-All of any size is answered") {
  for (GpuId gpus = 8; gpus <= max_gpus; gpus *= 2) {
    for (Bytes size = 1_KiB; size <= 64_GiB; size = size * 2) {
      INFO(gpus << " GPUs, " << size.count() << " bytes");
      CHECK(estimate(AllToAll{gpus, size}).added() > 0_ps);
      CHECK(estimate(AllToAll{gpus, size, 2_MiB}).added() > 0_ps);
      CHECK(estimate(AllToAll{gpus, size}, settings({"l2.entries=16"})).added() > 0_ps);
    }
  }
}

TEST_CASE("What cannot be estimated is refused by name") {
  CHECK_REFUSED("gpu.start_skew: the estimate does not cover",
                estimate(AllToAll{}, settings({"gpu.start_skew=1us"})));
  CHECK_REFUSED("mmu.strict: the estimate does not cover",
                estimate(AllToAll{}, settings({"mmu.strict=true"})));
  CHECK_REFUSED("l2.policy: the estimate does not cover", estimate(AllToAll{}, settings({"l2.policy=fifo"})));
  CHECK_REFUSED("l2.ways: 3 ways do not divide", estimate(AllToAll{}, settings({"l2.ways=3"})));
  CHECK_REFUSED("a pod has from 2 to 1024", estimate(AllToAll{1, 1_MiB}));
  CHECK_REFUSED("beyond the 57 bits", estimate(AllToAll{16, Bytes(UINT64_MAX)}));
  CHECK_REFUSED("longer than can be represented",
                estimate(AllToAll{16, 1'000'000_GiB}, settings({"fabric.link_bandwidth=1Mb/s"})));
}

}  // namespace
