#include <sstream>

#include "ratsim/io/trace_reader.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using namespace std::string_literals;
using support::read_trace;

std::string utf16(std::string_view text, bool little) {
  std::string bytes = little ? "\xff\xfe" : "\xfe\xff";
  for (const char c : text) {
    bytes += little ? std::string{c, '\0'} : std::string{'\0', c};
  }
  return bytes;
}

TEST_CASE("Every column is read") {
  CHECK(read_trace("tenant,bytes,op,dst,src,station,time_ns,npa\n3,64,load,9,8,7,1.001,0xAb\n") ==
        std::vector<Arrival>{{{0, 0xab_npa, 2_cycles, 7, 8, 3, Op::load}, 9}});
}

TEST_CASE("A bare list has no times, and is routed by the fabric") {
  CHECK(read_trace("0x100\n4608") == std::vector<Arrival>{{{0, 0x100_npa, 0_cycles, 1}, 0, false},
                                                          {{1, 0x1200_npa, 1_cycles, 2}, 0, false}});
  CHECK(read_trace("src,dst,npa\n2,3,0", support::settings({"fabric.routing=pair"}))[0].request.station == 5);
  CHECK(read_trace("npa\n").empty());
}

TEST_CASE("A trace means the same however it was saved") {
  const std::string clean = "cycle,npa\n5,0x10\n6,32\n";
  for (const std::string& variant :
       {"\xef\xbb\xbf" + clean, utf16(clean, true), utf16(clean, false), "cycle,npa\r\n5,0x10\r\n6,32"s,
        "cycle,npa\r5,0x10\r6,32\r"s, "NPA;Cycle\n0X10;5\n32;6\n"s, "cycle\tnpa\n5\t0x10\n6\t32\n"s,
        "  cycle   npa\n 5 0x10\n 6   32\n"s, "cycle , npa,\n5.0 , 0x10,\n6, 32,\n"s,
        "\"cycle\",\"npa\",note\n\"5\",\"0x10\",\"a, \"\"b\"\"\nc\"\n6,32,\n"s,
        "NPA trace of one run\n\n# ratsim trace 1\n" + clean + ",\n# end\n",
        "# cycle npa\n5 0x10\n6 32\n"s}) {
    INFO(variant);
    CHECK(read_trace(variant) == read_trace(clean));
  }
}

TEST_CASE("A line that straddles the reader's blocks is whole") {
  std::string text = "npa\r\n";
  for (int row = 0; row < 30000; ++row) {
    text += std::to_string(row) + "\r\n";
  }
  const std::vector<Arrival> rows = read_trace(text);
  CHECK(rows.size() == 30000);
  CHECK(std::ranges::all_of(rows,
                            [](const Arrival& row) { return row.request.npa.value() == row.request.id; }));
  CHECK_REFUSED("t.csv:30002: npa", read_trace(text + "x"));
}

TEST_CASE("Rows out of order are sorted within the window, and refused beyond it") {
  const auto ids = [](std::size_t window) {
    std::istringstream stream("cycle,npa\n7,0\n9,0\n7,0\n1,0\n");
    std::string order;
    for (const Arrival& row : TraceReader(stream, "t.csv", {}, {.reorder_window = window})) {
      order += std::to_string(row.request.id);
    }
    return order;
  };
  CHECK(ids(3) == "3021");
  CHECK_REFUSED("t.csv:5: the row is more than 2 rows out of time order", ids(2));
}

TEST_CASE("A damaged trace is refused with its line and cause") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "t.csv: is empty"},
      {"cycle,page\n1,2\n", "t.csv:1: expected a header with the column(s) npa"},
      {"npa\n1\nff00\n", "t.csv:3: npa: 'ff00' is not a decimal number; hex needs the prefix 0x"},
      {"npa\n1.23E+15\n", "t.csv:2: npa: '1.23E+15' has lost digits"},
      {"npa\n0x200000000000000\n", "t.csv:2: npa: NPA 0x200000000000000 is beyond the 57 bits"},
      {"npa\n99999999999999999999\n", "t.csv:2: npa: '99999999999999999999' is more than"},
      {"npa\n1\n#DIV/0!\n", "t.csv:3: npa: '#DIV/0!' is not a whole number"},
      {"cycle,npa\n#N/A,1\n", "t.csv:2: cycle: '#N/A' is not a whole number"},
      {"npa,cycle\n1,-1\n", "t.csv:2: cycle: '-1' is negative"},
      {"npa,cycle\n1,1.000\n", "t.csv:2: cycle: '1.000' is not a whole number"},
      {"npa,cycle\n1,\n", "t.csv:2: cycle: the value is missing"},
      {"npa,cycle\n1,2\n3", "t.csv:3: the row has 1 field, but the table has 2 columns"},
      {"npa,cycle\n1,024,2\n", "t.csv:2: the row has 3 fields"},
      {"npa,station\n1,16\n", "t.csv:2: station 16 does not exist"},
      {"npa,dst\n1,1024\n", "t.csv:2: dst: '1024' is more than 1023"},
      {"npa,op\n1,fetch\n", "t.csv:2: op: 'fetch' is not one of"},
      {"npa,NPA\n", "t.csv:1: the column npa appears twice"},
      {"npa,cycle,time_ns\n", "t.csv:1: the columns 'cycle' and 'time_ns' mean the same"},
      {"npa\n\"1\n", "t.csv:2: a quote is never closed"},
      {"# ratsim trace 2\nnpa\n", "t.csv:1: this is version 2 of the trace format"},
      {"\x1f\x8b", "compressed with gzip"},
      {"\x28\xb5\x2f\xfd", "compressed with xz or zstd"},
      {"npa\n1\0\n"s, "not a text file"},
      {std::string(3'000'000, '1'), "t.csv:1: the line is longer than 1MiB"}};
  for (const auto& bad : cases) {
    CHECK_REFUSED(bad.second, read_trace(bad.first));
  }
}

TEST_CASE("Replay refuses a station that does not exist, among those that do") {
  for (const StationId station : {16U, 4294967295U}) {
    const std::vector<Arrival> arrivals = {{{.station = 15}}, {{.station = station}}, {{.station = 0}}};
    CHECK_REFUSED(fmt::format("station {} does not exist", station), support::translate(arrivals));
  }
}

TEST_CASE("A column that is ignored is noted") {
  std::istringstream stream("npa,pc\n");
  CHECK_THAT(TraceReader(stream, "t.csv", {}).notes().at(0), contains("t.csv:1: the column 'pc' is ignored"));
}

}  // namespace
