#include <cstdint>

#include "ratsim/core/detail/mix.hpp"
#include "ratsim/sim/replayer.hpp"
#include "support/catch.hpp"

namespace {

using namespace ratsim;

/// Half go to GPU 0, and some GPUs appear only late.
Arrival scattered_row(std::uint64_t id) {
  const std::uint64_t dice = detail::mix(id);
  return {.request = {.id = id,
                      .npa = Npa{} + 2_MiB * (dice % 34),
                      .arrival = Cycles(id / 2),
                      .station = static_cast<StationId>((dice >> 20U) % 4)},
          .destination = id % 2 == 0 ? 0 : static_cast<GpuId>((dice >> 40U) % (2 + id / 10'000))};
}

ReplayResult replayed_on(std::uint32_t threads) {
  Replayer replayer(stock_mmu(), {}, {}, threads);
  for (std::uint64_t id = 0; id < 60'000; ++id) {
    replayer.add(scattered_row(id));
  }
  return replayer.finish(true);
}

TEST_CASE("Threads change nothing in a replay") {
  const ReplayResult one = replayed_on(1);
  const ReplayResult three = replayed_on(3);
  CHECK(one.stats.requests() == 60'000);
  CHECK(three.stats == one.stats);
  CHECK(three.last_done == one.last_done);
  CHECK(three.per_gpu == one.per_gpu);
}

TEST_CASE("A replay on threads reports a bad request, and can be abandoned") {
  const auto replay_with = [](Request bad, std::uint64_t rows) {
    Replayer replayer(stock_mmu(), {}, {}, 2);
    replayer.add(bad);
    for (std::uint64_t id = 0; id < rows; ++id) {
      replayer.add(Request{.id = id, .arrival = Cycles(id)});
    }
  };
  CHECK_THROWS_WITH(replay_with({.station = 99}, 70'000), "station 99 does not exist; pod.stations is 16");
  CHECK_NOTHROW(replay_with({}, 32'768));
}

}  // namespace
