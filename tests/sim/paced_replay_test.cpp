// Replay of a trace that has no times.
#include <sstream>

#include "ratsim/core/detail/random.hpp"
#include "ratsim/io/binary_trace.hpp"
#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/sim/replay.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

std::vector<Cycles> paced_arrivals(const std::string& trace, const Config& config = {}) {
  std::vector<Cycles> cycles;
  for (const Completion& done : support::translate(support::read_trace(trace, config), config)) {
    cycles.push_back(done.request.arrival);
  }
  return cycles;
}

TEST_CASE("A request with no time arrives when its station can accept it") {
  // The only MSHR is free when the cold walk ends, in cycle 1,280. The hit behind must wait its turn.
  const Config config = support::settings({"l1.mshrs=1"});
  CHECK(paced_arrivals("0x0\n0x200000\n0x0\n", config) == std::vector{0_cycles, 1280_cycles, 1281_cycles});
  CHECK(paced_arrivals("dst,npa\n0,0x0\n0,0x200000\n1,0x0\n", config) ==
        std::vector{0_cycles, 1280_cycles, 0_cycles});
  CHECK(paced_arrivals("0x0\n0x200000\n0x0\n") == std::vector{0_cycles, 1_cycles, 2_cycles});
}

TEST_CASE("Hits with no time arrive one a cycle, before and after the walk ends") {
  std::string trace;
  for (int row = 0; row < 4000; ++row) {
    trace += fmt::format("{}\n", row * 256);
  }
  // One page over 16 stations: in the 1,280 cycles of its walk, each MSHR gathers only 80 requests.
  CHECK(paced_arrivals(trace).back() == 3999_cycles);
}

TEST_CASE("A paced replay is the timed replay of the arrivals that it finds, and nothing queues in that") {
  const Config config =
      support::settings({"l1.mshrs=2", "l1.mshr_targets=2", "l1.entries=4", "walker.count=1",
                         GENERATE("prefetch.policy=none", "prefetch.policy=next_page")});
  detail::Random random(1);
  std::vector<Arrival> arrivals;
  arrivals.reserve(1000);
  for (std::uint64_t id = 0; id < 1000; ++id) {
    arrivals.push_back({.request = {.id = id,
                                    .npa = Npa(random.below(12) << 21U),
                                    .station = static_cast<StationId>(random.below(3))},
                        .destination = static_cast<GpuId>(random.below(2)),
                        .timed = false});
  }
  const MmuStats stats = replay(arrivals, config).stats;
  const std::vector<Completion> paced = support::translate(arrivals, config);
  for (const Completion& done : paced) {
    arrivals.at(done.request.id).request = done.request;
    arrivals.at(done.request.id).timed = true;
  }
  CHECK((support::translate(arrivals, config) == paced));
  CHECK(replay(arrivals, config).stats == stats);
  CHECK(stats.parts.input_queue == 0_cycles);
}

TEST_CASE("A paced replay finds the arrivals that a host finds by ticking") {
  const Config config =
      support::settings({GENERATE("l1.mshrs=256", "l1.mshrs=3", "l1.shared_by=4", "mmu.ordering=station")});
  detail::Random random(GENERATE(1U, 2U));
  LinkMMU<> mmu(config);
  std::string trace = "station,npa\n";
  std::vector<Cycles> accepted;
  for (int row = 0; row < 3000; ++row) {
    const Request request{.npa = Npa(random.below(row % 64 == 0 ? 24 : 3) << 21U),
                          .arrival = mmu.now(),
                          .station = static_cast<StationId>(random.below(8))};
    trace += fmt::format("{},{}\n", request.station, request.npa.value());
    REQUIRE(mmu.submit(request));
    while (mmu.queued(request.station) > 0) {
      mmu.advance(mmu.now() + 1_cycles);
    }
    accepted.push_back(mmu.now() - 1_cycles);
  }
  CHECK((paced_arrivals(trace, config) == accepted));
}

TEST_CASE("Arrivals with no time stay so in a binary trace, and do not mix with others") {
  const std::vector<Arrival> untimed = support::read_trace("0x100\n0x200\n");
  std::ostringstream out;
  BinaryTraceWriter writer(out);
  writer.add(untimed[0]);
  writer.add(untimed[1]);
  CHECK_REFUSED("cannot hold both", writer.add({}));
  writer.finish();
  CHECK(support::read_trace(out.str()) == untimed);
  CHECK_REFUSED("cannot mix", support::translate({untimed[0], {}}));
  CHECK_REFUSED("cannot mix", support::translate({{}, untimed[0]}));
}

}  // namespace
