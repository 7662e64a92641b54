// docs/structures.md and the rule of ordering, worked out by hand. With the paper's times, a miss reaches the
// L2 after 50 cycles and the walkers after 150. A cold walk then takes 1,130, and one under a warm walk cache
// 320.
#include <string>
#include <vector>

#include "ratsim/mmu/link_mmu.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using DoneCycles = std::vector<std::int64_t>;

struct Touch {
  std::int64_t cycle;
  std::uint64_t page;
  StationId station = 0;
  std::uint64_t offset = 0;
  GpuId source = 0;
};

struct Outcomes {
  DoneCycles done;
  MmuStats stats;
};

Outcomes touch(const std::vector<std::string>& assignments, const std::vector<Touch>& touches) {
  LinkMMU<> mmu(support::settings(assignments));
  for (std::uint64_t id = 0; const auto& [cycle, page, station, offset, source] : touches) {
    REQUIRE(mmu.submit({id++, Npa(offset) + page * 2_MiB, Cycles(cycle), station, source}));
  }
  DoneCycles done(touches.size());
  for (const Completion& completion : mmu.drain()) {
    done.at(completion.request.id) = completion.done.count();
    CHECK(completion.parts.total() == completion.latency());
  }
  return {done, mmu.stats()};
}

TEST_CASE("A hit waits for the earlier requests that mmu.ordering names") {
  // The last of 200 merged stores is done in cycle 1,479. Three hits follow: the same region, another, and
  // the same region from another source.
  std::vector<Touch> touches;
  touches.reserve(203);
  for (std::int64_t k = 0; k < 200; ++k) {
    touches.push_back({k, 0, 0, 256 * static_cast<std::uint64_t>(k)});
  }
  touches.insert(touches.end(),
                 {{1281, 0, 0, 256UL * 199 + 8}, {1282, 0, 0, 256UL * 300}, {1283, 0, 0, 256UL * 199, 1}});
  const auto last_three = [&](const std::vector<std::string>& assignments) {
    const DoneCycles done = touch(assignments, touches).done;
    return DoneCycles(done.end() - 3, done.end());
  };
  CHECK(last_three({}) == DoneCycles{1479, 1332, 1333});
  CHECK(last_three({"mmu.ordering=station"}) == DoneCycles{1479, 1479, 1479});
  CHECK(last_three({"mmu.ordering=none"}) == DoneCycles{1331, 1332, 1333});
}

TEST_CASE("A hit on a wide entry waits for its region's request in another MSHR") {
  // Page 0's entry covers page 1 from cycle 1,280. With one walker, page 1's own walk ends 320 cycles later.
  const std::vector<std::string> wide = {"mmu.map=0x0:0x0:4MiB", "mmu.coalesce=2", "walker.count=1"};
  CHECK(touch(wide, {{0, 0}, {1, 1}, {1300, 1}, {1301, 1, 0, 256}}).done ==
        DoneCycles{1280, 1600, 1600, 1351});
}

TEST_CASE("Banks look up together only the pages that fall in different ones") {
  const std::vector<Touch> touches = {{0, 0, 0}, {0, 1, 1}, {0, 2, 2}};
  CHECK(touch({}, touches).done == DoneCycles{1280, 1281, 1282});
  const Outcomes banked = touch({"l2.banks=2"}, touches);
  CHECK(banked.done == DoneCycles{1280, 1280, 1281});
  CHECK(banked.stats.occupancy.l2_queue == Occupancy{1, 1});
  CHECK(banked.stats.occupancy.walkers == Occupancy{3, 3UL * 1130});
}

TEST_CASE("Stations that share an L1 merge in its MSHRs and hit on each other's pages") {
  const Outcomes shared = touch({"l1.shared_by=2"}, {{0, 0, 0}, {0, 0, 1}, {2000, 0, 1}, {2000, 0, 2}});
  CHECK(shared.done == DoneCycles{1280, 1281, 2050, 2150});
  CHECK(shared.stats.outcomes[Outcome::l1_merge] == 1);
  CHECK_REFUSED("l1.shared_by: 3 does not divide pod.stations",
                LinkMMU<>(support::settings({"l1.shared_by=3"})));
}

TEST_CASE("An L3 delays walks, and answers what the L2 has lost") {
  const Outcomes third =
      touch({"l1.entries=1", "l2.entries=1", "l2.ways=1", "l3.entries=8"}, {{0, 0}, {2000, 1}, {4000, 0}});
  CHECK(third.done == DoneCycles{1280 + 150, 2470 + 150, 4150 + 150});
  CHECK(third.stats.outcomes[Outcome::l3_hit] == 1);
}

TEST_CASE("A flat table takes one read, and a hashed one a read for each place in its chain") {
  const std::vector<Touch> touches = {{0, 0}, {2000, 1}, {4000, 2}};
  CHECK(touch({"walker.table=flat"}, touches).done == DoneCycles{420, 2420, 4420});
  const Outcomes hashed = touch({"walker.table=hashed", "walker.buckets=1"}, touches);
  CHECK(hashed.done == DoneCycles{420, 2690, 4960});
  CHECK(hashed.stats.counters["walker.collisions"] == 3);
}

TEST_CASE("A forwarded walk wins if the second pool holds its page, and else only takes a walker") {
  std::vector<std::string> busy = {"walker.table=flat", "walker.count=1", "forward.walkers=1",
                                   "forward.threshold=1", "forward.round_trip=10ns"};
  // The third walk is ready in cycle 152, and is the second in the queue.
  const std::vector<Touch> touches = {{0, 0}, {1, 1}, {2, 2}};
  const Outcomes held = touch(busy, touches);
  CHECK(held.done == DoneCycles{420, 690, 152 + 10 + 270});
  CHECK(held.stats.walks == 3);
  busy.insert(busy.end(), {"forward.held=0", "forward.false_positives=1"});
  const Outcomes absent = touch(busy, touches);
  CHECK(absent.done == DoneCycles{420, 690, 960});
  CHECK(absent.stats.counters["forward.misdirected"] == 1);
}

}  // namespace
