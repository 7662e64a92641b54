#include "ratsim/io/binary_trace.hpp"

#include <sstream>

#include "ratsim/core/detail/random.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

std::string converted_trace(const std::string& bytes, TraceFormat format) {
  std::istringstream in(bytes);
  std::ostringstream out;
  convert_trace(in, "t", out, format);
  return out.str();
}

TEST_CASE("A converted trace means the same under any settings") {
  for (const std::string text :
       {"0x100\n4608\n", "npa\n", "time_ns,src,dst,npa\n2.0004,2,3,0x500\n0.7,1,3,0\n0.6,4,9,0x100\n",
        "NPA;cycle;station;op;tenant;bytes\n1;9;3;read;65535;1KiB\n2;4;0;translate;0;8\n"}) {
    const std::string binary = converted_trace(text, TraceFormat::binary);
    for (const Config& config :
         {Config(), support::settings({"mmu.clock=1.5GHz", "fabric.routing=pair", "pod.stations=4"})}) {
      INFO(text);
      CHECK(support::read_trace(binary, config) == support::read_trace(text, config));
      CHECK(support::read_trace(converted_trace(binary, TraceFormat::text), config) ==
            support::read_trace(text, config));
    }
  }
}

TEST_CASE("The extremes of every column survive conversion") {
  const std::string text =
      "time_ns,dst,station,src,npa,op,tenant,bytes\n"
      "1152921504606846.976,1023,4294967295,1023,0xffffffffffffffff,translate,65535,9223372036854775808\n"
      "0.000,0,0,0,0x7fffffffffffffff,store,0,18446744073709551615\n";
  CHECK(converted_trace(converted_trace(text, TraceFormat::binary), TraceFormat::text) == text);
}

TEST_CASE("Arrivals that fill several blocks read back as they were written") {
  detail::Random random(1);
  std::vector<Arrival> arrivals;
  std::ostringstream out;
  BinaryTraceWriter writer(out);
  for (std::uint64_t id = 0; out.tellp() < 100'000; ++id) {
    const auto small = [&] { return static_cast<std::uint16_t>(random.below(16)); };
    writer.add(arrivals.emplace_back(Arrival{{id, Npa(random.below(std::uint64_t{1} << 57U)), Cycles(id / 3),
                                              small(), small(), small(), static_cast<Op>(small() % 4)},
                                             small()}));
  }
  CHECK_REFUSED("the binary trace is cut off", support::read_trace(out.str()));
  writer.finish();
  writer.finish();
  CHECK((support::read_trace(out.str()) == arrivals));
  CHECK_REFUSED("takes no more rows", writer.add({}));
}

TEST_CASE("A binary trace is refused if it is cut anywhere, or if any bit is changed") {
  const std::string whole = converted_trace("cycle,npa\n1,0x100\n5,0x7000\n", TraceFormat::binary);
  for (std::size_t at = 1; at < whole.size(); ++at) {
    CHECK_REFUSED(fmt::format("t.csv: byte {}: the binary trace is cut off", at),
                  support::read_trace(whole.substr(0, at)));
  }
  for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    CHECK_REFUSED("t.csv", support::read_trace(damaged));
  }
}

}  // namespace
