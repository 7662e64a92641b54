#include <random>

#include "ratsim/core/histogram.hpp"
#include "ratsim/core/parse.hpp"
#include "support/catch.hpp"

namespace {

using namespace ratsim;

static_assert(!std::convertible_to<Npa, Spa> && !std::convertible_to<std::uint64_t, Npa>);
static_assert(!std::convertible_to<Cycles, Picoseconds> && !std::convertible_to<int, Cycles>);

TEST_CASE("Sizes are powers of two however they are spelt") {
  for (const char* text : {"1M", "1MB", "1MiB", "1 mib", "1024K", "1048576B", "0.5e1MiB"}) {
    CHECK(parse_size(text) == (text[0] == '0' ? 5_MiB : 1_MiB));
  }
  CHECK(parse_size("1.5KiB") == 1536_B);
  CHECK(parse_size("5GiB").count() == 5'368'709'120U);
  CHECK(parse_byte_count("1000") == 1000_B);
  CHECK(parse_byte_count("0x1B") == 27_B);
  CHECK(to_string(parse_size("2048KB")) == "2MiB");
  CHECK_REFUSED("has no unit", parse_size("4096"));
  CHECK_REFUSED("reads as bits", parse_size("1Mb"));
  CHECK_REFUSED("not a whole number of bytes", parse_size("0.3KiB"));
  CHECK_REFUSED("negative", parse_size("-1MiB"));
  CHECK_REFUSED("too large", parse_size("99999999TiB"));
}

TEST_CASE("Rates are powers of ten, and bits are not bytes") {
  CHECK(parse_rate("800Gb/s") == parse_rate("100GB/s"));
  CHECK(parse_rate("1.6TB/s").count() == 12'800'000'000'000U);
  CHECK(parse_rate("212.5Gbps").count() == 212'500'000'000U);
  CHECK(1000 * serialisation_time(256_B, parse_rate("100GB/s")) == 2560_ns);
  CHECK(serialisation_time(1_B, 3_Gbps) == 2667_ps);
  CHECK_REFUSED("bits or bytes", parse_rate("800gb/s"));
  CHECK_REFUSED("has no unit", parse_rate("800"));
}

TEST_CASE("A time has a unit") {
  CHECK(parse_duration("2.56ns") == Duration(2560_ps));
  CHECK(parse_duration("5us") == Duration(5000_ns));
  CHECK(parse_duration("50 cycles") == Duration(50_cycles));
  CHECK(to_string(parse_duration("0.3us")) == "300ns");
  CHECK_REFUSED("has no unit", parse_duration("50"));
  CHECK_REFUSED("unknown unit", parse_duration("50GB"));
  CHECK_REFUSED("not a whole number of picoseconds", parse_duration("0.0001ns"));
}

TEST_CASE("A clock rounds latencies and arrivals up") {
  const Clock whole(1600_MHz);
  CHECK(whole.cycles(50_ns) == 80_cycles);
  CHECK(whole.cycles(50001_ps) == 81_cycles);
  CHECK(whole.edge_at_or_after(625_ps) == 1_cycles);
  CHECK(whole.edge_at_or_after(626_ps) == 2_cycles);

  const Clock fractional(1500_MHz);
  CHECK(fractional.time_of(1_cycles) == 667_ps);
  CHECK(fractional.time_of(3'000'000_cycles) == 2_ms);
  CHECK(fractional.edge_at_or_after(0_ps) == 0_cycles);
  CHECK(fractional.edge_at_or_after(667_ps) == 1_cycles);
  CHECK(fractional.edge_at_or_after(668_ps) == 2_cycles);
}

TEST_CASE("Division by multiplication is exact") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const std::uint64_t divisor = 1 + (random() >> (24 + random() % 40));
    const std::uint64_t multiple = (random() >> (1 + random() % 63)) / divisor * divisor;
    for (const std::uint64_t dividend :
         {multiple, multiple == 0 ? 0 : multiple - 1, (std::uint64_t{1} << 63U) - 1}) {
      REQUIRE(detail::Divisor(divisor).divide(dividend) == dividend / divisor);
    }
  }
}

TEST_CASE("Percentiles are exact for short latencies and within 0.1% for long ones") {
  Histogram histogram;
  CHECK(histogram.percentile(50) == 0_cycles);
  for (int latency = 1; latency <= 1000; ++latency) {
    histogram.add(Cycles(latency));
  }
  CHECK(histogram.percentile(0) == 1_cycles);
  CHECK(histogram.percentile(50) == 500_cycles);
  CHECK(histogram.percentile(99.9) == 999_cycles);
  CHECK_REFUSED("between 0 and 100", histogram.percentile(101));

  const Histogram earlier = histogram;
  for (const std::int64_t latency : {2047LL, 2049LL, 123'456'789LL, 1LL << 59}) {
    histogram.add(Cycles(latency));
    CHECK(histogram.percentile(100).count() <= latency);
    CHECK(histogram.percentile(100).count() >= latency - latency / 1000);
  }
  histogram -= earlier;
  CHECK(histogram.count() == 4);
  CHECK(histogram.percentile(0) == 2047_cycles);
}

}  // namespace
