// A program of its own, as SystemC can elaborate only once: every bench is built first, and all run together.
#include <filesystem>

#include "ratsim/io/config_json.hpp"
#include "ratsim/io/trace_reader.hpp"
#include "support/catch.hpp"
#include "support/tlm_bench.hpp"

// SystemC's library refers to it, but Catch2's main is the one that runs.
int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

namespace {

using namespace tlm_tests;
using tlm_tests::Access;
namespace fs = std::filesystem;
using Times = std::vector<double>;

std::vector<fs::path> timing_cases() {
  std::vector<fs::path> cases;
  for (const fs::directory_entry& entry : fs::directory_iterator(RATSIM_TESTS "/timing-cases")) {
    if (entry.path().extension() == ".json") {
      cases.push_back(entry.path());
    }
  }
  return cases;
}

Script script_of(fs::path path) {
  Script script{.accesses = {}, .config = read_config(path)};
  const Clock clock(script.config.mmu.clock);
  for (const Arrival& row : TraceReader(path.replace_extension(".csv"), script.config)) {
    script.accesses.push_back({to_nanoseconds(clock.time_of(row.request.arrival)), row.request.npa.value(),
                               row.request.station, 0, tlm::TLM_READ_COMMAND});
  }
  return script;
}

Script faults() {
  Script script{.accesses = {{0, 0x10},
                             {2000, 0x200000},
                             {3000, std::uint64_t{1} << 57U},
                             {.time = 4000, .address = 0x1fffff, .length = 2},
                             {5000, 0x10, 16},
                             {.time = 6000, .command = tlm::TLM_READ_COMMAND},
                             {.time = 7000, .command = tlm::TLM_IGNORE_COMMAND},
                             {.time = 8000, .source = 3},
                             {.time = 9000, .tenant = 1},
                             {.time = 20000, .address = 0x300, .station = std::nullopt}}};
  script.config.mmu.strict = true;
  script.config.mmu.map = {
      {0x0_npa, 0x40000000_spa, 2_MiB}, {0x400000_npa, 0x0_spa, 2_MiB}, {0x600000_npa, 0x800000_spa, 2_MiB}};
  script.config.isolation.check = true;
  script.config.isolation.grants = {{0x0_npa, 4_MiB, {.write = true}, 0},
                                    {0x0_npa, 2_MiB, {.write = true}, 0, 1}};
  return script;
}

/// One walk, and then three hits at once on that station.
Script burst() { return {.accesses = {{0}, {2000}, {2000}, {2000}}}; }

std::map<std::string, Script> scripts() {
  std::map<std::string, Script> all = {
      {"faults", faults()}, {"outstanding", burst()}, {"shootdown", burst()}};
  for (const fs::path& path : timing_cases()) {
    all[path.stem()] = script_of(path);
  }
  all["outstanding"].options.outstanding = 2;
  all["outstanding"].memory_answers = 100;
  all["order"].accesses.assign(100, {0, 0x1000});
  all["order"].accesses.insert(all["order"].accesses.end(),
                               {{.length = 8},
                                {.time = 1290, .address = 7, .command = tlm::TLM_READ_COMMAND},
                                {1291, 8},
                                {1292, 0, 0, 1}});
  all["regions"] = all["order"];
  all["order"].config.mmu.ordering = Ordering::none;
  all["clock"].accesses = {{0.1}};
  all["clock"].config.mmu.clock = 1600_MHz;
  for (auto [name, script] : std::map(all)) {
    script.blocking = true;
    all[name + "-blocking"] = script;
  }
  for (int reply = 0; reply < 5; ++reply) {
    Script& script = all[fmt::format("reply{}", reply)] = burst();
    script.reply = static_cast<Reply>(reply);
    script.memory_takes = 10;
    script.memory_answers = 100;
  }
  all["killed"] = {
      .accesses = {{0}, {0}, {0}}, .options = {.outstanding = 1}, .blocking = true, .kill_at = 500};
  all["slow-initiator"] = burst();
  all["slow-initiator"].initiator_takes = 30;
  all["queue"] = {.accesses = {{0, 0x0}, {0, 0x200000}, {0, 0x400000}, {5, 0x0, 1, 1}},
                  .options = {.input_queue = 1}};
  all["queue"].config.l1.mshrs = 1;
  return all;
}

Bench& bench(const std::string& name) {
  // SystemC does not allow its modules to be destroyed after its own statics.
  static std::map<std::string, Bench*> benches;
  if (benches.empty()) {
    for (const auto& [key, script] : scripts()) {
      benches[key] = new Bench(key.c_str(), script);
    }
    sc_core::sc_start(ns(1500));
    benches["shootdown"]->translator.mmu().shoot_down();
    sc_core::sc_start();
  }
  CHECK(benches.at(name)->violations == 0);
  return *benches.at(name);
}

Times times(const std::string& name, double Access::* field) {
  Times all;
  for (const Access& access : bench(name).script.accesses) {
    all.push_back(access.*field);
  }
  return all;
}

TEST_CASE("Each request of the timing cases reaches memory in its done cycle, blocking or not") {
  CHECK(timing_cases().size() == 12);
  for (fs::path path : timing_cases()) {
    const std::string name = path.stem();
    const std::string expected = detail::read_text(path.replace_extension(".expected.csv"));
    for (const std::string& key : {name, name + "-blocking"}) {
      INFO(key);
      const Script& script = bench(key).script;
      const double period = Clock(script.config.mmu.clock).nanoseconds_per_cycle();
      std::string actual = "id,outcome,done\n";
      for (const Access& access : script.accesses) {
        actual += fmt::format("{},{},{:.0f}\n", &access - script.accesses.data(),
                              to_string(access.completion.value().outcome), access.at_memory / period);
      }
      CHECK(actual == expected);
    }
  }
}

TEST_CASE("Each fault has its response, and only a translated access reaches memory") {
  const std::vector<Access>& accesses = bench(GENERATE("faults", "faults-blocking")).script.accesses;
  std::vector<tlm::tlm_response_status> statuses;
  for (const Access& access : accesses) {
    statuses.push_back(access.status);
    CHECK((access.at_memory >= 0) == (access.time == 0 || access.time == 20000));
  }
  using namespace tlm;
  CHECK(statuses == std::vector{TLM_OK_RESPONSE, TLM_ADDRESS_ERROR_RESPONSE, TLM_ADDRESS_ERROR_RESPONSE,
                                TLM_BURST_ERROR_RESPONSE, TLM_GENERIC_ERROR_RESPONSE,
                                TLM_COMMAND_ERROR_RESPONSE, TLM_OK_RESPONSE, TLM_COMMAND_ERROR_RESPONSE,
                                TLM_ADDRESS_ERROR_RESPONSE, TLM_OK_RESPONSE});
  CHECK(accesses.front().memory_address == 0x40000010);
  CHECK(accesses.back().completion.value().request.station == 3);
}

// The 101st request drains at 1,280 + 100, and the three hits are done from 1,340.
TEST_CASE("A hit does not overtake its initiator's write to the same bytes, but passes others") {
  const Times all = times(GENERATE("order", "order-blocking"), &Access::at_memory);
  CHECK(Times(all.begin() + 100, all.end()) == Times{1380, 1380, 1341, 1342});
}

TEST_CASE("By default the MMU itself keeps all of a source's accesses to one region in order") {
  const Times all = times(GENERATE("regions", "regions-blocking"), &Access::at_memory);
  CHECK(Times(all.begin() + 100, all.end()) == Times{1380, 1380, 1380, 1380});
}

// The third gets the first one's room, and joins its miss.
TEST_CASE("A caller that is killed is forgotten, whether it was taken or held back") {
  CHECK(times("killed", &Access::at_memory) == Times{-1, -1, 1281});
}

TEST_CASE("Every payload is released") { CHECK(bench("faults").freed == 10); }

TEST_CASE("The memory gets one request at a time, however it answers") {
  for (const std::string name : {"reply0", "reply1", "reply4"}) {
    CHECK(times(name, &Access::at_memory) == Times{1280, 2050, 2150, 2250});
    CHECK(times(name, &Access::answered) == Times{1380, 2150, 2250, 2350});
  }
  for (const std::string name : {"reply2", "reply3"}) {
    CHECK(times(name, &Access::at_memory) == Times{1280, 2050, 2060, 2070});
    CHECK(times(name, &Access::answered) == Times{1380, 2150, 2160, 2170});
  }
}

TEST_CASE("An initiator gets one response at a time") {
  CHECK(times("slow-initiator", &Access::answered) == Times{1280, 2050, 2080, 2110});
}

// The first takes the only MSHR until 1,280. The second waits at the head, and the third outside.
TEST_CASE("A full input queue holds back its initiator, and no other") {
  CHECK(times("queue", &Access::taken) == Times{0, 1, 1281, 5});
}

TEST_CASE("The limit on outstanding transactions passes on the memory's delay") {
  CHECK(times("outstanding", &Access::taken) == Times{0, 2000, 2000, 2150});
  CHECK(times("outstanding-blocking", &Access::at_memory) == Times{1280, 2050, 2051, 2200});
}

// The walk is 80 + 160 + 80 + 4 * 432 cycles of 0.625 ns, from the edge after the request.
TEST_CASE("A request waits for the MMU's next clock edge") {
  CHECK(times(GENERATE("clock", "clock-blocking"), &Access::at_memory) == Times{1280.625});
}

TEST_CASE("A shootdown while the simulation runs makes the next request walk") {
  CHECK(bench("shootdown").translator.mmu().stats().walks == 2);
  CHECK(bench("shootdown-blocking").translator.mmu().stats().walks == 1);
}

TEST_CASE("Debug transport translates and changes nothing, and direct access is denied") {
  Bench& faulty = bench("faults");
  const MmuStats before = faulty.translator.mmu().stats();
  Payload payload;
  std::array<unsigned char, 8> data{};
  payload.set_data_ptr(data.data());
  payload.set_data_length(8);
  tlm::tlm_dmi range;
  CHECK_FALSE(faulty.sockets[0]->get_direct_mem_ptr(payload, range));
  for (const auto& [address, moved] : {std::pair{0x1ffffdU, 3U}, {0x200000, 0}, {0x5ffffe, 8}}) {
    payload.set_address(address);
    CHECK(faulty.sockets[0]->transport_dbg(payload) == moved);
  }
  CHECK(faulty.looks == decltype(faulty.looks){{0x401ffffd, 3}, {0x1ffffe, 2}, {0x800000, 6}});
  CHECK(faulty.translator.mmu().stats() == before);
}

}  // namespace
