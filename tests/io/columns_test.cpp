// How traces and transfer tables find their columns, and what they refuse to guess.
#include <sstream>

#include "ratsim/io/trace_reader.hpp"
#include "ratsim/io/transfer_table.hpp"
#include "support/catch.hpp"

namespace {

using namespace ratsim;
using namespace std::string_literals;
using Names = std::vector<std::string>;
using Cases = std::vector<std::pair<std::string, std::string>>;

std::vector<Arrival> trace_of(const std::string& text, const Names& columns = {}) {
  std::istringstream stream(text);
  std::vector<Arrival> arrivals;
  for (const Arrival& arrival : TraceReader(stream, "t", {}, {.columns = columns})) {
    arrivals.push_back(arrival);
  }
  return arrivals;
}

Workload transfers_of(const std::string& text, const Names& columns = {}) {
  std::istringstream stream(text);
  return read_transfer_table(stream, "w", {}, std::nullopt, columns).workload;
}

TEST_CASE("A trace's columns are read under their usual names and units") {
  // The clock is 1 GHz, so 2,500 ns is cycle 2,500.
  const Arrival expected = {{0, 0x1000_npa, 2500_cycles, 0, 3, 7, Op::load}, 4};
  for (const char* header :
       {"address,time_ns,source,dest,operation,asid", "Addr,Timestamp (ns),Src GPU,Dst GPU,R/W,Tenant ID",
        "dstAddr,ArrivalCycle,sender,receiver,cmd,pasid", "NPA,cycles,from,to,op,tenant"}) {
    INFO(header);
    CHECK(trace_of(header + "\n0x1000,2500,3,4,READ,7\n"s) == std::vector{expected});
  }
  for (const auto& [name, value] : Cases{{"time_us", "2.5"},
                                         {"Time (ms)", "0.0025"},
                                         {"time [s]", "2.5e-6"},
                                         {"ts_ps", "2500000"},
                                         {"Time in \xc2\xb5s", "2.500"},
                                         {"startTimeUs", "2.5"}}) {
    INFO(name);
    // The first row takes the short cut, if it can, and the last row never does.
    for (const Arrival& row : trace_of(fmt::format("npa,{0}\n0,{1}\n0,{1}\n", name, value))) {
      CHECK(row.request.arrival == 2500_cycles);
    }
  }
  CHECK(trace_of("Address (hex)\n1000\n").at(0).request.npa == 0x1000_npa);
}

TEST_CASE("A column's own name wins over a synonym, and two synonyms are refused") {
  CHECK(trace_of("addr,address,npa\n1,2,3\n").at(0).request.npa == 3_npa);
  CHECK(trace_of("time_us,cycle,npa\n1,2,3\n").at(0).request.arrival == 2_cycles);
  CHECK_REFUSED("t:1: the columns 'va' and 'pa' mean the same", trace_of("va,pa\n1,2\n"));
}

TEST_CASE("An unknown column is refused if it may mean a missing one") {
  for (const auto& [name, meant] : Cases{{"timestamp", "time_ns"},
                                         {"Time", "time_ns"},
                                         {"tick", "time_ns"},
                                         {"sent_us", "time_ns"},
                                         {"cylce", "cycle"},
                                         {"gpu", "dst"},
                                         {"dts", "dst"},
                                         {"is_write", "op"},
                                         {"Size (Mb)", "bytes"},
                                         {"port", "station"}}) {
    CHECK_REFUSED(fmt::format("t:1: the column '{}' may mean {}", name, meant),
                  trace_of("npa," + name + "\n0,0\n"));
  }
  CHECK_REFUSED("name it cycle, time_ns, time_us, time_ms or time_s", trace_of("npa,timestamp\n"));
  CHECK(trace_of("npa,cycle,timestamp,src_addr,pc\n1,2,3,4,5\n").size() == 1);
  CHECK(trace_of("npa,latency_ns\n1,2\n").size() == 1);
  CHECK_REFUSED("'cycle' may mean time_ns", transfers_of("src,dst,npa,bytes,cycle\n"));
  CHECK_REFUSED("'parents' may mean after", transfers_of("src,dst,npa,bytes,parents\n"));
  CHECK_REFUSED("'task' may mean id", transfers_of("task,src,dst,npa,bytes,after\n"));
  CHECK(transfers_of("task,src,dst,npa,bytes\nx,0,1,0,1\n").size() == 1);
}

TEST_CASE("A transfer table's columns are read under their usual names and units") {
  const Workload workload = transfers_of(
      "id,Source,Destination,Address,Size (KiB),Start "
      "(us),depends_on\na,0,4,0x10,1.5,50,\nb,4,0,0,64B,,['a']\n");
  CHECK(*workload.transfer(0) == Transfer{0, 4, 0x10_npa, 1536_B, Op::store, 0, 50_us});
  CHECK(workload.transfer(1)->bytes == 64_B);
  CHECK(workload.dependencies(1).size() == 1);
}

TEST_CASE("The plain layouts of DRAMsim3 and Ramulator need no header") {
  const std::vector<Arrival> timed = trace_of("npa,op,cycle\n0x1000,load,10\n0x40,store,25\n");
  for (const char* text :
       {"0x1000 READ  10\n0x40 WRITE   25\n", "0x1000\tP_MEM_RD 10\n0x40 P_MEM_WR\t25\n"}) {
    CHECK(trace_of(text) == timed);
  }
  const std::vector<Arrival> untimed = trace_of("npa,op\n0x1000,load\n0x40,store\n");
  for (const char* text : {"0x1000 R\n0x40 W\n", "LD 4096\nST 0x40\n"}) {
    CHECK(trace_of(text) == untimed);
  }
  CHECK_REFUSED("t:2: npa: '1000' may be decimal or hex", trace_of("0x0 READ 1\n1000 READ 2\n0x0 READ 3\n"));
  CHECK_REFUSED("t:1: expected a header", trace_of("3 4096\n1 8192\n"));
  CHECK_REFUSED("t:1: ", trace_of("R 0,1,2,3\n"));
}

TEST_CASE("The caller may name the columns, whether or not there is a header") {
  const std::vector<Arrival> expected = trace_of("cycle,npa\n5,0x10\n");
  for (const char* text : {"5 x 16\n", "5,,0x10\n", "5\tx 16\n", "A title\ntimestamp;pc;where\n5;9;16\n"}) {
    INFO(text);
    CHECK(trace_of(text, {"cycle", "skip", "npa"}) == expected);
  }
  CHECK(trace_of("3 4096\n1 64 8192\n", {"skip", "npa", "skip"}).size() == 2);
  CHECK(trace_of("ff00 R\n", {"npa_hex", "op"}).at(0).request.npa == 0xff00_npa);
  CHECK(*transfers_of("4 0 1 0x10\n", {"dst", "src", "size_mib", "npa"}).transfer(0) ==
        Transfer{0, 4, 0x10_npa, 1_MiB});
  CHECK_REFUSED("t:1: npa: 'ff00' is not a decimal number", trace_of("ff00\n1\n", {"npa"}));
  CHECK_REFUSED("t:1: cycle: 'x'", trace_of("x,16\n1,16\n", {"cycle", "npa"}));
  CHECK_REFUSED("t:1: the row has 3 fields", trace_of("1,2,3\n", {"cycle", "npa"}));
  CHECK_REFUSED("t: columns: 'pc' is repeated, or is not one of", trace_of("1,2\n", {"npa", "pc"}));
  CHECK_REFUSED("t: columns: the list lacks npa", trace_of("1\n", {"cycle"}));
  CHECK_REFUSED("is a binary trace", trace_of("\x7fRATSIM\n", {"npa"}));
}

TEST_CASE("No row with the shape of data is dropped as a title or a comment") {
  CHECK_REFUSED("t:1: expected a header", trace_of("0,0x0\ncycle,npa\n20,0x0\n"));
  CHECK_REFUSED("w:1: this row of data stands above the header",
                transfers_of("a,b,c,d,e,0,4,0,1\nid,u,v,w,x,src,dst,npa,bytes\n"));
  CHECK_REFUSED("w:2: the line may be a comment or a row",
                transfers_of("id,src,dst,npa,bytes\n#1,0,4,0,1\n"));
  CHECK_REFUSED("w:1: the line may be a comment or a row",
                transfers_of("#1,0,4,0,1\n2,0,4,0,1\n", {"id", "src", "dst", "npa", "bytes"}));
  for (const std::string error : {"#ERROR!", "#WERT!", "#####"}) {
    CHECK_REFUSED("t:3: cycle: '" + error, trace_of("cycle,npa\n1,1\n" + error + ",2\n"));
  }
  CHECK(transfers_of("id,src,dst,npa,bytes\n\"#1\",0,4,0,1\n# 2,0,4,0,1\n#id,src,dst,npa,bytes\n").size() ==
        1);
  CHECK(trace_of("2024 results\nGPUs,16\ncycle,npa\n#5,0x10\n########\n6,0\n").size() == 1);
}

TEST_CASE("Between semicolons, a mark that may stand for thousands is refused") {
  const auto last_cycle = [](const std::string& times) {
    return trace_of("npa;time_ns\n" + times + "0;0\n").back().request.arrival;
  };
  CHECK_REFUSED("t:2: time_ns: '12.000' is ambiguous", last_cycle("0;12.000\n"));
  CHECK_REFUSED("t:3: time_ns: '12.000' is ambiguous", last_cycle("0;1,5\n0;12.000\n"));
  CHECK(last_cycle("0;1.5\n0;12.000\n") == 12_cycles);
  CHECK(last_cycle("0;1,5\n0;12,000\n") == 12_cycles);
  CHECK_REFUSED("w:2: bytes: '1.000 KiB' is ambiguous", transfers_of("src;dst;npa;bytes\n0;1;0;1.000 KiB\n"));
  CHECK(transfers_of("src;dst;npa;bytes\n0;1;0;1,5 KiB\n").transfer(0)->bytes == 1536_B);
}

TEST_CASE("A row of totals is no transfer") {
  CHECK_REFUSED("w:3: this row holds totals",
                transfers_of("id,src,dst,npa,bytes\na,0,4,0,1\nTotal,0,4,0,1\n"));
}

TEST_CASE("A header has at most 1,024 columns") {
  CHECK(trace_of("npa" + std::string(1023, ',') + "\n5\n").size() == 1);
  CHECK_REFUSED("t:1: expected a header", trace_of("npa" + std::string(1024, ',') + "\n5\n"));
}

TEST_CASE("An error names the line that is at fault") {
  CHECK_REFUSED("t:2: the row has 2 fields, but the table has 3", trace_of("gap npa wb\n3 4096\n"));
  CHECK_REFUSED(
      "w:3: expected a header with the column(s) src, dst, npa, bytes, but 'src,dst,bytes' lacks npa",
      transfers_of("A title\n\nsrc,dst,bytes\n0,1,2\n"));
}

TEST_CASE("A row of a trace is one request, and not a transfer") {
  for (const char* text :
       {"src,dst,npa,bytes\n0,4,0,4096\n", "npa,size\n0,64MiB\n", "cycle,npa,bytes\n0,0x1fff00,1KiB\n"}) {
    CHECK_THAT(refusal([&] { trace_of(text); }), contains("t:2: bytes: ") && contains("'ratsim run'"));
  }
  CHECK_REFUSED("t:1: the column 'after' makes this a transfer table", trace_of("npa,after\n"));
  CHECK(trace_of("src,dst,npa,bytes\n0,4,0,256\n").size() == 1);
  CHECK(trace_of("cycle,src,dst,npa,bytes\n0,0,4,0,4096\n").size() == 1);
}

TEST_CASE("UTF-16 needs its byte-order mark") {
  CHECK_REFUSED("t: holds zero bytes, so it is not a text file, or is UTF-16 with no byte-order mark",
                trace_of("1\0\n\0"s));
  // U+00E9, and U+1F600 as a surrogate pair.
  std::istringstream stream("\xfe\xff\x00\xe9\xd8\x3d\xde\x00"s);
  CHECK(detail::read_text(stream, "t") == "\xc3\xa9\xf0\x9f\x98\x80");
}

}  // namespace
