#include <fmt/format.h>

#include <sstream>

#include "ratsim/io/msccl_xml.hpp"
#include "ratsim/workload/thread_blocks/scheduler.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using msccl::Placement;

/// Each step is "TYPE SOURCE DESTINATION [COUNT [BLOCK STEP]]", with operands such as i0 or s2.
std::string block(int id, int send, int receive, const std::vector<std::string>& steps, int channel = 0) {
  std::string xml = fmt::format(R"(<tb id="{}" send="{}" recv="{}" chan="{}">)", id, send, receive, channel);
  int position = 0;
  for (const std::string& step : steps) {
    const std::vector<std::string_view> words = detail::split(step, " ");
    xml += fmt::format(
        "\n<step s='{}' type='{}' srcbuf='{}' srcoff='{}' dstbuf='{}' dstoff='{}' cnt='{}' depid='{}' "
        "deps='{}' hasdep='1'/>",
        position++, words[0], words[1][0], words[1].substr(1), words[2][0], words[2].substr(1),
        words.size() > 3 ? words[3] : "1", words.size() > 4 ? words[4] : "-1",
        words.size() > 4 ? words[5] : "-1");
  }
  return xml + "</tb>";
}

std::string schedule(const std::vector<std::string>& gpus,
                     std::string_view attributes = R"(coll="allreduce" proto="Simple" inplace="0")") {
  std::string xml = fmt::format(R"(<!-- a comment --><algo name="test" ngpus="{}" nchunksperloop="4" {}>)",
                                gpus.size(), attributes);
  int id = 0;
  for (const std::string& blocks : gpus) {
    xml += fmt::format(R"(<gpu id="{}" i_chunks="0" o_chunks="0" s_chunks="2">{}</gpu>)", id++, blocks);
  }
  return xml + "</algo>";
}

Imported lower(const std::string& xml, const msccl::Options& options = {.size = 1_KiB}) {
  std::istringstream stream(xml);
  return msccl::to_workload(msccl::read_xml(stream, "s.xml"), options);
}

std::vector<Transfer> remote_writes(const Imported& imported) {
  std::vector<Transfer> writes;
  for (StepId step = 0; step < imported.workload.size(); ++step) {
    if (const Transfer& transfer = *imported.workload.transfer(step);
        transfer.source != transfer.destination) {
      writes.push_back(transfer);
    }
  }
  return writes;
}

std::string one_send(const std::string& receive,
                     std::string_view attributes = R"(coll="allreduce" proto="Simple" inplace="0")") {
  return schedule({block(0, 1, -1, {"s i0 o0"}), block(0, -1, 0, {receive})}, attributes);
}

Picoseconds time_of(const Imported& imported, std::vector<std::string> changes = {}) {
  changes.emplace_back("pod.gpus_per_node=1");
  return support::simulate(imported.workload, support::settings(changes)).time;
}

TEST_CASE("A write lands where its receive puts it: output, then input, then scratch") {
  const auto lands = [](const std::string& xml) { return remote_writes(lower(xml)).at(0).npa; };
  CHECK(lands(one_send("r i0 o3")) == 0x300_npa);
  CHECK(lands(one_send("r i0 i1")) == 0x200100_npa);
  CHECK(lands(one_send("rrc i0 s1")) == 0x400100_npa);
  CHECK(lands(one_send("r i0 i1", R"(coll="allreduce" proto="LL" inplace="1")")) == 0x100_npa);
  CHECK(lands(one_send("r i0 s0", R"(coll="allreduce" proto="LL" inplace="1")")) == 0x200000_npa);
  CHECK(lands(one_send("r i0 i1", R"(coll="allgather" proto="LL" inplace="1")")) == 0x300_npa);
  CHECK(lands(one_send("r i0 o0", R"(coll="reduce_scatter" proto="LL" inplace="1")")) == 0x200_npa);
  CHECK(lands(schedule({block(0, 1, 1, {"s i0 o0", "r i0 o0"}), block(0, 0, 0, {"rrs i2 o0"})})) ==
        0x200200_npa);
}

TEST_CASE("Sends pair with receives in order, channel by channel") {
  const auto writes = remote_writes(
      lower(schedule({block(0, 1, -1, {"s i0 o0", "s i0 o0 2"}) + block(1, 1, -1, {"s i0 o0"}, 1),
                      block(0, -1, 0, {"r i0 o0"}, 1) + block(1, -1, 0, {"r i0 o3", "r i0 o1 2"})})));
  CHECK(writes ==
        std::vector<Transfer>{{0, 1, 0x300_npa, 256_B}, {0, 1, 0x100_npa, 512_B}, {0, 1, 0x0_npa, 256_B}});
}

TEST_CASE("A forwarding step waits for delivery, and pays for one step and its own reduction") {
  const auto relay = [](const std::string& middle) {
    return lower(schedule(
        {block(0, 1, -1, {"s i0 o0"}), block(0, 2, 0, {middle + " o0 o0"}), block(0, -1, 1, {"r i0 o0"})}));
  };
  const std::string type = GENERATE("rcs", "rrs", "rrcs");
  CHECK(time_of(relay(type)) == 6296560_ps);
  CHECK(time_of(relay(type), {"gpu.step_latency=100ns"}) == 6396560_ps);
  CHECK(time_of(relay(type), {"gpu.copy_bandwidth=1GB/s"}) == 6296560_ps + (type == "rcs" ? 0_ns : 256_ns));
}

TEST_CASE("A block's next send waits for completion, and a dependency for the step that it names") {
  const std::string receiver = block(0, -1, 0, {"r i0 o0", "r i0 o0"});
  // The second store hits in the L1: 1,026 + 50 + 2.56 + 270 + 1,140 ns, less the 0.56 ns nearer its clock
  // edge.
  CHECK(time_of(lower(schedule({block(0, 1, -1, {"s i0 o0", "s i0 o0"}), receiver}))) ==
        3718560_ps + 2488_ns);

  const Imported local = lower(schedule(
      {block(0, 1, -1, {"nop i0 o0 0 1 1", "s i0 o0"}) + block(1, -1, -1, {"cpy i0 o0", "re i0 o0 2"}),
       block(0, -1, 0, {"r i0 o0"})}));
  CHECK(time_of(local, {"gpu.copy_bandwidth=1GB/s"}) == 768_ns + 3718560_ps);
}

TEST_CASE("Staged writes go round the connection's buffer, in slices and with the protocol's flags") {
  // After 2 MiB each of output, input and scratch, a 320 KiB chunk is ten slices of 32 KiB.
  const Imported imported = lower(one_send("r i0 o0", R"(coll="allreduce" proto="LL" inplace="0")"),
                                  {.size = 1280_KiB, .placement = Placement::staged});
  const std::vector<Transfer> writes = remote_writes(imported);
  REQUIRE(writes.size() == 10);
  for (std::size_t slice = 0; slice < 10; ++slice) {
    CHECK(writes[slice] == Transfer{.destination = 1,
                                    .npa = 0x600000_npa + slice % 8 * 64_KiB,
                                    .bytes = 64_KiB,
                                    .flag_bytes = 32_KiB});
  }
  CHECK(imported.workload.bytes() == 320_KiB);
  CHECK(remote_writes(lower(one_send("r i0 o0", R"(coll="allreduce" proto="LL128")"),
                            {.size = 1_KiB, .placement = Placement::staged}))
            .at(0)
            .bytes == 3 * 128_B);
}

TEST_CASE("Staging space can deadlock a schedule that is otherwise fine") {
  const std::vector<std::string> steps = {"s i0 o0", "s i0 o0", "s i0 o0", "r i0 o0", "r i0 o0", "r i0 o0"};
  const std::string xml = schedule({block(0, 1, 1, steps), block(0, 0, 0, steps)});
  CHECK(remote_writes(lower(xml)).size() == 6);
  CHECK_REFUSED("GPU 0, block 0, step 2: deadlock: it waits for staging space",
                lower(xml, {.size = 1_KiB, .placement = Placement::staged}));
}

TEST_CASE("A schedule that cannot run is refused at its GPU, block and step") {
  const std::string sender = block(0, 1, -1, {"s i0 o0"});
  const std::string receiver = block(0, -1, 0, {"r i0 o0"});
  const std::string echo = block(0, 2, 2, {"r i0 o0", "s i0 o0"});
  CHECK_REFUSED("GPU 0, block 0, step 1: unmatched send",
                lower(schedule({block(0, 1, -1, {"s i0 o0", "s i0 o0"}), receiver})));
  CHECK_REFUSED("GPU 1, block 0, step 0: unmatched receive", lower(schedule({"", receiver})));
  CHECK_REFUSED("GPU 0, block 0, step 0: sends 1 chunks, but its receive (GPU 1, block 0, step 0) takes 2",
                lower(one_send("r i0 o0 2")));
  CHECK_REFUSED("GPU 1, block 0, step 0: deadlock: it waits for data, held up at GPU 2, block 0, step 0",
                lower(schedule({block(0, -1, 1, {"r i0 o0"}), echo + block(1, 0, -1, {"s i0 o0 1 0 1"}),
                                block(0, 1, 1, {"r i0 o0", "s i0 o0"})})));
  CHECK_REFUSED("GPU 0, block 0, step 0: deadlock: it waits for its dependency",
                lower(schedule({block(0, -1, -1, {"cpy i0 o0 1 0 0"}), ""})));
  CHECK_REFUSED("GPU 1, block 0, step 0: waits for block 5, step 0, which does not exist",
                lower(one_send("r i0 o0 1 5 0")));
  CHECK_REFUSED("GPU 1, block 0, step 0: 1 chunk(s) from offset 2 do not fit the scratch buffer",
                lower(one_send("r i0 s2")));
  CHECK_REFUSED("GPU 0, block 0, step 0: the step needs a send peer",
                lower(schedule({block(0, -1, -1, {"s i0 o0"}), ""})));
  CHECK_REFUSED("GPU 0, block 1, step 0: block 0 already uses this peer and channel",
                lower(schedule({sender + block(1, 1, -1, {"s i0 o0"}), receiver})));
  CHECK_REFUSED("1023B does not divide into the schedule's 4 chunks; try 4KiB",
                lower(one_send("r i0 o0"), {.size = 1023_B}));
  CHECK_REFUSED("cannot run in place", lower(one_send("r i0 o0"), {.in_place = true}));
}

TEST_CASE("Bad XML is refused with its line") {
  const std::string good = one_send("r i0 o0");
  CHECK_REFUSED("s.xml:3: <step>: type 'ra' is not one of", lower(one_send("ra i0 o0")));
  CHECK_REFUSED("s.xml:3: <step>: dstoff: '-1' is negative", lower(one_send("r i0 o-1")));
  CHECK_REFUSED("s.xml:1: <algo>: proto is missing", lower(one_send("r i0 o0", R"(coll="allreduce")")));
  CHECK_REFUSED("s.xml:1: <tb>: id is 1, but the 1 ids must run from 0 to 0",
                lower(schedule({block(1, -1, -1, {}), ""})));
  CHECK_REFUSED("s.xml:3: the XML is damaged or cut off", lower(good.substr(0, good.size() - 9)));
  CHECK_REFUSED("has <algo> as its root", lower("<html/>"));
}

TEST_CASE("Waiting for a step that does not announce its end is noted") {
  std::string xml = schedule({block(0, -1, -1, {"cpy i0 o0"}) + block(1, -1, -1, {"cpy i0 o0 1 0 0"}), ""});
  CHECK(lower(xml).notes.empty());
  xml.replace(xml.find("hasdep='1'"), 10, "hasdep='0'");
  CHECK_THAT(lower(xml).notes.at(0),
             contains("GPU 0, block 1, step 0 waits for block 0, step 0, which lacks hasdep"));
}

}  // namespace
