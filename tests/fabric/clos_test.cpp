#include "ratsim/fabric/clos.hpp"

#include <set>

#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using support::settings;

TEST_CASE("An idle message takes the latencies and two ports") {
  Clos clos({}, 8);
  CHECK(clos.send({.source = 0, .destination = 4, .bytes = 256_B, .time = 10_ns}) ==
        10_ns + 1020_ns + 2 * 2560_ps);
  CHECK(clos.send({.source = 1, .destination = 2, .bytes = 256_B}) == 420_ns + 2 * 160_ps);
  CHECK(clos.send({.source = 3, .destination = 3, .bytes = 256_B, .time = 7_ns}) == 7_ns);
  CHECK_REFUSED("GPU 8 does not exist", clos.send({.source = 8}));
  CHECK_REFUSED("from 2 to 1024 GPUs, not 1025", Clos({}, 1025));
}

TEST_CASE("A thousand requests through one station serialise for 2,560 ns, with no rounding of each") {
  Clos clos(settings({"fabric.routing=pair",
                      GENERATE("fabric.link_bandwidth=800Gb/s", "fabric.link_bandwidth=100GB/s")}),
            8);
  CHECK(clos.send({.source = 0, .destination = 4, .bytes = 256000_B}) == 1020_ns + 2560_ns + 2560_ps);
}

TEST_CASE("Stations work side by side, headers take time, and senders queue at the switch") {
  Clos clos(settings({"fabric.header_size=44B"}), 8);
  CHECK(clos.send({.source = 0, .destination = 4, .bytes = 4_KiB}) == 1020_ns + 2 * 3_ns);
  CHECK(clos.send({.source = 1, .destination = 4, .bytes = 4_KiB}) == 1020_ns + 3 * 3_ns);
}

TEST_CASE("Each routing finds a station's next address as a scan would") {
  const Router router(settings(
      {"pod.stations=5", GENERATE("fabric.routing=stripe", "fabric.routing=hash", "fabric.routing=pair")}));
  for (Npa from; from < 0x4000_npa; from = from + 100_B) {
    for (StationId station = 0; station < 5; ++station) {
      Npa scanned = from;
      while (scanned < from + 4_KiB && router.station_of(3, 9, scanned) != station) {
        scanned = router.boundary_after(scanned);
      }
      REQUIRE(router.first_through(station, 3, 9, from) ==
              (scanned < from + 4_KiB ? scanned : Router::nowhere));
    }
  }
}

TEST_CASE("Hash routing spreads small chunks that stripe puts on one station") {
  const auto stations_used = [](const char* routing) {
    const Router router(settings({routing}));
    std::set<StationId> used;
    for (GpuId destination = 0; destination < 256; ++destination) {
      used.insert(router.station_of(1, destination, 0x100_npa));
    }
    return used.size();
  };
  CHECK(stations_used("fabric.routing=stripe") == 1);
  CHECK(stations_used("fabric.routing=hash") == 16);
  CHECK(detail::mix(0) == 0xe220a8397b1dcdafU);  // SplitMix64's published first output
}

}  // namespace
