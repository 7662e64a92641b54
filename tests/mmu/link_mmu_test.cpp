#include "ratsim/mmu/link_mmu.hpp"

#include <vector>

#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using support::at_station_zero;
using support::settings;
using support::translate;

TEST_CASE("A lone cold request is done in cycle 1280 and not before") {
  LinkMMU<> mmu;
  CHECK_FALSE(mmu.next_event());
  mmu.map({.npa = 0x0_npa, .spa = 0x40000000_spa, .bytes = 2_MiB});
  REQUIRE(mmu.submit({.id = 77, .npa = 0x1234_npa}));
  CHECK(mmu.advance(1279_cycles).empty());
  const std::span<const Completion> done = mmu.advance(1280_cycles);
  REQUIRE(done.size() == 1);
  CHECK(done[0].request.id == 77);
  CHECK(done[0].spa == 0x40001234_spa);
  CHECK(done[0].parts == LatencyParts{.l1 = 50_cycles, .l2 = 100_cycles, .walk = 1130_cycles});
  CHECK(mmu.idle());
}

TEST_CASE("A full input queue refuses until its head is accepted") {
  LinkMMU<> mmu({}, {.input_queue = 1});
  CHECK(mmu.submit({.id = 0}));
  CHECK_FALSE(mmu.submit({.id = 1}));
  CHECK(mmu.submit({.id = 2, .station = 1}));
  mmu.advance(*mmu.next_event());
  CHECK(mmu.now() == 1_cycles);
  CHECK(mmu.submit({.id = 1, .arrival = 1_cycles}));
  CHECK(mmu.drain().size() == 3);
  CHECK(mmu.now() == 1281_cycles);
}

TEST_CASE("A queue's peak is that of its longest burst since peaks were forgotten") {
  LinkMMU<> mmu;
  // A station takes one request a cycle, so all but the first of a burst wait.
  const auto peak_after_burst = [&](int requests) {
    for (int sent = 0; sent < requests; ++sent) {
      REQUIRE(mmu.submit({.arrival = mmu.now()}));
    }
    mmu.drain();
    return mmu.stats().occupancy.input_queue.peak;
  };
  CHECK(peak_after_burst(40) == 39);
  CHECK(peak_after_burst(30) == 39);
  CHECK(peak_after_burst(41) == 40);
  mmu.forget_peaks();
  CHECK(peak_after_burst(5) == 4);
  CHECK(peak_after_burst(8) == 7);
}

TEST_CASE("A request that cannot be is refused with its cause") {
  LinkMMU<> mmu;
  mmu.advance(10_cycles);
  CHECK_REFUSED("arrives in cycle 9", mmu.submit({.arrival = 9_cycles}));
  CHECK_REFUSED("station 16 does not exist", mmu.submit({.arrival = 10_cycles, .station = 16}));
  CHECK_REFUSED("beyond the 57 bits",
                mmu.submit({.npa = Npa(std::uint64_t{1} << 57U), .arrival = 10_cycles}));
  CHECK_REFUSED("cannot advance from cycle 10 to cycle 9", mmu.advance(9_cycles));
  CHECK(mmu.idle());
}

TEST_CASE("Statistics subtract to leave out a warm-up, and a copy is a checkpoint") {
  LinkMMU<> mmu;
  REQUIRE(mmu.submit({}));
  mmu.advance(700_cycles);
  LinkMMU<> copy = mmu;
  CHECK(copy.drain()[0] == mmu.drain()[0]);

  const MmuStats warm = mmu.stats();
  REQUIRE(mmu.submit({.arrival = mmu.now()}));
  mmu.drain();
  const MmuStats measured = mmu.stats() - warm;
  CHECK(measured.requests() == 1);
  CHECK(measured.walks == 0);
  CHECK(measured.latency.percentile(100) == 50_cycles);
  CHECK(copy.stats() == warm);
}

TEST_CASE("In strict mode an unmapped page faults after its walk, every time") {
  const auto done = translate(at_station_zero({{0, 0x200000}, {5, 0x200100}, {2000, 0x200000}, {3000, 0x10}}),
                              settings({"mmu.strict=true", "mmu.map=0x0:0x800000:2MiB"}));
  CHECK((done[0].faulted() && done[1].faulted() && done[2].faulted()));
  CHECK(done[0].done == 1280_cycles);
  CHECK(done[2].outcome == Outcome::walk);
  CHECK(done[3].spa == 0x800010_spa);
}

TEST_CASE("A stalled request is one access, however long it waits") {
  LinkMMU<> mmu(settings({"l1.mshrs=1"}));
  REQUIRE((mmu.submit({.id = 0}) && mmu.submit({.id = 1, .npa = 0x200000_npa})));
  CHECK(mmu.drain()[1].parts.input_queue == 1280_cycles);
  CHECK(mmu.stats().requests() == 2);
  CHECK(mmu.stats().outcomes[Outcome::walk] == 2);
}

TEST_CASE("Two stations that miss on one page share a walk, and both L1s are filled") {
  std::vector<Arrival> arrivals = at_station_zero({{0, 0}, {0, 0}, {2000, 0}, {2000, 0}});
  arrivals[1].request.station = arrivals[3].request.station = 1;
  std::vector<Outcome> outcomes;
  for (const Completion& completion : translate(arrivals)) {
    outcomes.push_back(completion.outcome);
  }
  CHECK(outcomes == std::vector{Outcome::walk, Outcome::l2_merge, Outcome::l1_hit, Outcome::l1_hit});
}

TEST_CASE("Requests that merge keep latencies of their own") {
  const auto done = translate(at_station_zero({{0, 0}, {100, 0}, {700, 0}}));
  CHECK(done[0].latency() == 1280_cycles);
  CHECK(done[1].latency() == 1181_cycles);
  CHECK(done[2].parts == LatencyParts{.l1 = 50_cycles, .walk = 530_cycles, .drain = 2_cycles});
  CHECK(done[2].waited_for == Outcome::walk);
}

TEST_CASE("A walk-cache hit skips exactly the levels above it") {
  LinkMMU<> mmu(settings({"mmu.page_size=4KiB"}));
  std::vector<std::uint64_t> reads;
  for (const Npa npa :
       {0x0_npa, 0x1000_npa, 0x200000_npa, 0x40000000_npa, 0x8000000000_npa, 0x1000000000000_npa}) {
    const MmuStats before = mmu.stats();
    REQUIRE(mmu.submit({.npa = npa, .arrival = mmu.now()}));
    mmu.drain();
    reads.push_back((mmu.stats() - before).table_reads);
  }
  CHECK(reads == std::vector<std::uint64_t>{5, 1, 2, 3, 4, 5});
}

TEST_CASE("Two tenants' highest pages stay apart") {
  constexpr std::uint64_t highest = (std::uint64_t{1} << 57U) - 1;
  std::vector<Arrival> arrivals = at_station_zero({{0, highest}, {5000, highest}});
  arrivals[1].request.tenant = 1;
  const auto done = translate(arrivals, settings({"mmu.page_size=4KiB"}));
  CHECK(done[1].outcome == Outcome::walk);
  CHECK(done[0].spa != done[1].spa);
}

struct FifoInL2 : DefaultPolicy {
  using L2Replacement = Fifo;
};

TEST_CASE("Results name the policy that a type fixes") {
  CHECK(config_in_force<FifoInL2>({}).l2.policy == "fifo");
  CHECK(config_in_force<FifoInL2>({}).l1.policy == "lru");
}

}  // namespace
