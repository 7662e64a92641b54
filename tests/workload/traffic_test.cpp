// KV-cache migration, the symmetric heap, random access and jobs.
#include <map>
#include <set>
#include <tuple>

#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/footprint.hpp"
#include "ratsim/workload/jobs.hpp"
#include "ratsim/workload/kv_migration.hpp"
#include "ratsim/workload/random_access.hpp"
#include "ratsim/workload/shmem.hpp"
#include "support/catch.hpp"
#include "support/graphs.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using support::remote_transfers;
using support::settings;
using support::simulate;

KvMigration two_gpus(std::vector<Prompt> prompts) {
  KvMigration shape;
  shape.gpus = 2;
  shape.prompts = std::move(prompts);
  return shape;
}

TEST_CASE("A prompt's KV cache goes in whole blocks, the same in each layer, scattered over the pool") {
  const Workload workload = kv_migration(two_gpus({{0_ms, 1000, 10}, {1_ms, 16, 10}}));
  CHECK(workload.sections()[0].bytes == 1008 * 327680_B);
  std::set<Npa> places;
  std::set<std::uint64_t> slots;
  for (const Transfer& moved : remote_transfers(workload)) {
    REQUIRE((moved.bytes == 64_KiB && moved.npa - Npa{} < 64_GiB));
    places.insert(moved.npa);
    slots.insert((moved.npa - Npa{}) / 64_KiB % 13107);  // blocks of 5 MiB in 64 GiB
  }
  CHECK(places.size() == 64UL * 80);
  CHECK(slots.size() == 64);
  // 64 blocks that fall at random on a layer's 410 pages reach 59 of them.
  CHECK(static_cast<double>(pages_touched(workload, settings({"pod.gpus_per_node=1"}))[1]) ==
        Approx(80 * 59).epsilon(0.08));
  CHECK(remote_transfers(workload).back().earliest == 1_ms);
}

TEST_CASE("A prefix is not sent while a running prompt holds it, and a full pool makes a prompt wait") {
  KvMigration shape =
      two_gpus({{0_ms, 1024, 1, {7, 8}}, {10_ms, 1100, 1, {7, 9, 10}}, {100_ms, 512, 1, {7}}});
  shape.layers = 1;
  const auto blocks = [&](std::size_t prompt) {
    const Workload workload = kv_migration(shape);
    return remote_transfers(workload, workload.sections()[prompt]);
  };
  CHECK(blocks(1).size() == 32 + 5);
  CHECK(blocks(2).size() == 32);
  shape.share_prefixes = false;
  CHECK(blocks(1).size() == 69);
  shape.pool = 100 * 5_MiB;
  CHECK(blocks(1).front().earliest == 30_ms);
  shape.pool = 65 * 5_MiB;
  CHECK_REFUSED("holds 65 blocks, and a prompt of 1100 tokens needs 69", blocks(0));
}

TEST_CASE("Objects of a symmetric heap are aligned, and a signal follows its put") {
  Workload workload(2);
  SymmetricHeap heap(workload, 2_KiB);
  const Npa flag = heap.allocate(8_B);
  const Npa data = heap.allocate(1000_B);
  CHECK(data == 512_npa);
  heap.get(1, 0, data, 256_B, {heap.put_signal(0, 1, data, 256_B, flag)});
  CHECK(workload.bytes() == 512_B);
  // Free translation: a put's round trip, the signal's way to memory, and a load's round trip, each to an
  // edge.
  CHECK(to_nanoseconds(simulate(workload, settings({"pod.gpus_per_node=1"})).ideal_time) ==
        Approx(2438.56 + 1290.52 + 2436.3).margin(2));
  CHECK_REFUSED("no room", heap.allocate(1_KiB));
  CHECK_REFUSED("not allocated", heap.put(0, 1, data, 2_KiB));
}

TEST_CASE("In each round of shmem every GPU works on the same object of another peer") {
  const ShmemOp op = GENERATE(ShmemOp::put, ShmemOp::get, ShmemOp::atomic, ShmemOp::signal);
  const Workload workload =
      shmem({.gpus = 3, .size = 1_KiB, .heap = 3_KiB, .count = 3, .op = op, .in_flight = 2});
  const std::vector<Transfer> all = remote_transfers(workload);
  const std::size_t each = op == ShmemOp::signal ? 2 : 1;
  REQUIRE(all.size() == 9 * each);
  const std::map<ShmemOp, Op> ops = {{ShmemOp::put, Op::store},
                                     {ShmemOp::get, Op::load},
                                     {ShmemOp::atomic, Op::atomic},
                                     {ShmemOp::signal, Op::store}};
  CHECK(all[4 * each] == Transfer{1, 0, 1536_npa, op == ShmemOp::atomic ? 8_B : 1_KiB, ops.at(op)});
  CHECK(all[6 * each].npa == 512_npa);
  CHECK(workload.dependencies(static_cast<StepId>(5 * each)).empty());
  CHECK(workload.dependencies(static_cast<StepId>(6 * each)).size() == each);
}

TEST_CASE("Random access covers its footprint and its peers evenly, and can chase pointers") {
  const RandomAccess shape{.gpus = 3, .footprint = 16_MiB, .count = 4000, .op = Op::load};
  std::map<std::tuple<GpuId, GpuId, std::uint64_t>, double> counts;
  for (const Transfer& moved : remote_transfers(random_access(shape))) {
    ++counts[{moved.source, moved.destination, moved.npa.value() >> 21U}];
  }
  CHECK(counts.size() == 3UL * 2 * 8);
  for (const auto& [place, count] : counts) {
    CHECK(count == Approx(250).epsilon(0.25));
  }
  const Workload chase = random_access({.gpus = 2, .count = 10, .in_flight = 1});
  CHECK(to_nanoseconds(simulate(chase, settings({"pod.gpus_per_node=1"})).ideal_time) ==
        Approx(10 * 2438.2).margin(6));
}

TEST_CASE("Jobs are separate tenants, and each has a result of its own") {
  const Workload one = alltoall({8, 256_KiB});
  const Group upper = {8, 9, 10, 11, 12, 13, 14, 15};
  const RunResult alone = simulate(one);
  const RunResult apart = simulate(side_by_side({{"a", one}, {"b", one, upper, 7_us}}));
  CHECK(apart.gpus == 16);
  CHECK(apart.time == alone.time + 7_us);
  for (const SectionResult& job : apart.sections) {
    CHECK(static_cast<const Times&>(job) == static_cast<const Times&>(alone));
    CHECK(job.bytes == 7 * 256_KiB);
  }
  const RunResult together = simulate(side_by_side({{"a", one}, {"b", one, {}, 7_us}}));
  CHECK(together.stats.mmu.walks == 2 * alone.stats.mmu.walks);
  CHECK(together.pages == 2);
  CHECK(simulate(side_by_side({{"a", one}}), settings({"pretranslate.lead=5us"}), 2).sections[0].added() <
        2 * 60_ns);
  CHECK_REFUSED("two jobs are named 'a'", side_by_side({{"a", one}, {"a", one}}));
  CHECK_REFUSED("job 'a': it has 8 GPUs, memory cards included, but is placed on 2",
                side_by_side({{"a", one, {0, 1}}}));
}

}  // namespace
