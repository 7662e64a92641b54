#include "ratsim/sim/presets.hpp"
#include "ratsim/workload/collective.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

RunResult in_switch(CollectiveKind kind, Bytes size, const Config& config = {}) {
  return support::simulate(
      collective({.kind = kind, .gpus = 8, .size = size, .algorithm = Algorithm::in_switch}, config), config);
}

TEST_CASE("A multicast takes as long as one store, and every GPU that it reaches translates it") {
  const Transfer store{.source = 0, .destination = 4, .bytes = 256_B};
  Workload one(8);
  one.add(store);
  Workload many(8);
  many.add_multicast(store, std::vector<GpuId>{0, 1, 4, 5});
  const RunResult result = support::simulate(many);
  CHECK(result.time == support::simulate(one).time);
  CHECK((result.stats.mmu.requests() == 4 && result.stats.mmu.walks == 4));
}

TEST_CASE("An all-reduce in the switch loads and stores each byte once at every GPU", "[long]") {
  const RunResult result = in_switch(CollectiveKind::all_reduce, 32_MiB);
  CHECK(result.stats.mmu.requests() == 8UL * 2 * (32_MiB / 256_B));
  // A GPU's 1,600 GB/s carry 9/8 of the buffer each way, where direct stores need 14/8.
  const double least_ns = 9.0 / 8 * (32 << 20) / 1600;
  CHECK(to_nanoseconds(result.ideal_time) > least_ns);
  const Config flat = support::settings({"pod.gpus_per_node=1"});
  const auto time_of = [&](Algorithm algorithm) {
    return support::simulate(
               collective(
                   {.kind = CollectiveKind::all_reduce, .gpus = 8, .size = 128_MiB, .algorithm = algorithm}),
               flat)
        .ideal_time;
  };
  CHECK(time_of(Algorithm::in_switch) < time_of(Algorithm::all_pairs));
}

TEST_CASE("The other collectives in the switch take one pass") {
  for (const CollectiveKind kind :
       {CollectiveKind::all_gather, CollectiveKind::reduce_scatter, CollectiveKind::broadcast}) {
    CHECK(in_switch(kind, 1_MiB).stats.mmu.requests() == 8 * (1_MiB / 256_B));
  }
  CHECK_REFUSED("in_switch", in_switch(CollectiveKind::all_to_all, 1_MiB));
  Workload spanning(8);
  spanning.add_multicast({.bytes = 256_B}, std::vector<GpuId>{1, 4});
  CHECK_REFUSED("switch", support::simulate(spanning, support::settings({"spine.leaf_gpus=4"})));
}

TEST_CASE("Balanced shares follow the rates of the paths") {
  Workload workload(2);
  workload.add({.source = 0, .destination = 1, .bytes = 64_MiB});
  const RunResult result = support::simulate(
      workload, support::settings({"pod.gpus_per_node=1", "pod.stations=2", "host.bandwidth=200Gb/s",
                                   "scale_out.bandwidth=200Gb/s", "multipath.balance=true"}));
  // 1,600, 200 and 200 Gb/s.
  CHECK(std::abs(result.config.multipath.host_share.value() - 0.1) < 0.01);
  CHECK(std::abs(result.config.multipath.network_share.value() - 0.1) < 0.01);
  CHECK(to_nanoseconds(result.ideal_time) < 1.05 * (64 << 20) / 250);
}

}  // namespace
