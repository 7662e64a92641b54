// What the gem5 and SST adapters stand on.
#include "ratsim/adapter/host_translator.hpp"

#include <deque>
#include <filesystem>
#include <map>

#include "ratsim/io/config_json.hpp"
#include "ratsim/io/detail/text_decoder.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using std::chrono::nanoseconds;
namespace fs = std::filesystem;

struct Timed {
  host::Time time;
  host::Access access;
};

struct Done {
  host::Time time;
  host::Translated translated;
};

/// Jumps from event to event, and offers a refused access again after each. The results are in their order.
std::vector<Done> drive(host::Translator& translator, std::deque<Timed> accesses) {
  std::vector<Done> all;
  host::Time now{};
  while (true) {
    for (const host::Translated& done : translator.advance(now)) {
      all.push_back({now, done});
    }
    while (!accesses.empty() && accesses.front().time <= now &&
           translator.submit(accesses.front().access, now)) {
      accesses.pop_front();
    }
    const bool more = !accesses.empty() && accesses.front().time > now;
    if (!more && !translator.next_event()) {
      REQUIRE(accesses.empty());
      return all;
    }
    now = std::min(translator.next_event().value_or(host::Time::max()),
                   more ? accesses.front().time : host::Time::max());
  }
}

TEST_CASE("A host's accesses end in the cycles of the timing cases") {
  for (const fs::directory_entry& entry : fs::directory_iterator(RATSIM_TESTS "/timing-cases")) {
    if (fs::path path = entry.path(); path.extension() == ".json") {
      INFO(path.stem());
      const Config config = read_config(path);
      const Clock clock(config.mmu.clock);
      host::Options options{.config = path.string()};
      for (std::uint32_t station = 0; station < config.pod.stations; ++station) {
        options.stations.push_back(station);
      }
      std::vector<Arrival> arrivals =
          support::read_trace(detail::read_text(path.replace_extension(".csv")), config);
      std::deque<Timed> accesses;
      for (Arrival& arrival : arrivals) {
        Request& request = arrival.request;
        accesses.push_back({host::Time(clock.time_of(request.arrival).count()),
                            {.tag = &request, .npa = request.npa.value(), .port = request.station}});
      }
      host::Translator translator(options, config.pod.stations);
      std::map<std::uint64_t, std::string> rows;
      for (const auto& [time, done] : drive(translator, accesses)) {
        const std::uint64_t id = static_cast<Request*>(done.access.tag)->id;
        rows[id] = fmt::format("{},{},{}\n", id, host::outcome_names.at(done.outcome),
                               clock.edge_at_or_after(Picoseconds(time.count())).count());
      }
      CHECK("id,outcome,done\n" + detail::join(std::views::values(rows), "") ==
            detail::read_text(path.replace_extension(".expected.csv")));
    }
  }
}

TEST_CASE("A host's names for outcomes and operations are the MMU's") {
  for (const Outcome outcome : all_outcomes) {
    CHECK(host::outcome_names.at(static_cast<std::size_t>(outcome)) == to_string(outcome));
  }
  CHECK(static_cast<Op>(host::Operation::store) == Op::store);
  CHECK(static_cast<Op>(host::Operation::load) == Op::load);
  CHECK(static_cast<Op>(host::Operation::atomic) == Op::atomic);
}

TEST_CASE("A host's access waits for the next edge, and a cold one then takes 1,280 cycles") {
  host::Translator translator({}, 1);
  const std::vector<Done> done = drive(translator, {{host::Time(1), {.npa = 0x1234}}});
  CHECK(done.at(0).time == nanoseconds(1281));
  CHECK(done.at(0).translated.latency == host::Time(1'280'999));
  CHECK(done.at(0).translated.spa == 0x1234);
  CHECK(translator.counts().table_reads == 4);
}

TEST_CASE("A host's addresses move only by mmu.map, and an access that would be torn faults") {
  const std::string map = "mmu.map=[0x200000:0x800000:2MiB]";
  const host::Translator loose({.set = {map}}, 1);
  CHECK(loose.peek({.npa = 0x200010}) == 0x800010);
  CHECK(loose.peek({.npa = 0x10}) == 0x10);
  CHECK(loose.peek({.npa = 0x5ffffe, .bytes = 4}) == 0x5ffffe);
  CHECK(loose.peek({.npa = 0x1ffffe, .bytes = 2}) == 0x1ffffe);
  CHECK_FALSE(loose.peek({.npa = 0x1ffffe, .bytes = 3}));

  host::Translator strict({.set = {map, "mmu.strict=true"}}, 1);
  const std::vector<Done> done = drive(strict, {{{}, {.npa = 0x200010}}, {nanoseconds(5000), {.npa = 0x10}}});
  CHECK(done.at(0).translated.spa == 0x800010);
  CHECK_FALSE(done.at(1).translated.spa);
}

TEST_CASE("A full queue refuses a host's access until there is room") {
  // The one MSHR is taken until cycle 1,280. The second access waits in the queue, and is accepted then.
  host::Translator translator({.set = {"l1.mshrs=1"}, .stations = {0}, .input_queue = 1}, 1);
  const std::vector<Done> done =
      drive(translator, {{{}, {.npa = 0}}, {{}, {.npa = 0x200000}}, {{}, {.npa = 0x100}}});
  REQUIRE(done.size() == 3);
  CHECK(done[1].translated.access.npa == 0x100);
  CHECK(done[1].time - done[1].translated.latency == nanoseconds(1281));
}

TEST_CASE("A port's load does not overtake its store to the same bytes at another station") {
  host::Translator translator({}, 1);
  const std::vector<Done> done =
      drive(translator, {{{}, {.npa = 0x100}},
                         {nanoseconds(2000), {.npa = 0xfc, .bytes = 8}},
                         {nanoseconds(2001), {.npa = 0x100, .operation = host::Operation::load}}});
  CHECK(done.at(1).translated.access.npa == 0xfc);
  // The store hits in the L2, after 50 and 100 cycles.
  CHECK(done.at(2).time == nanoseconds(2150));
}

TEST_CASE("Untimed accesses warm the TLBs, and leave the host's clock alone") {
  host::Translator translator({.stations = {0}}, 1);
  CHECK(translator.translate_alone({.npa = 0}, {}).latency == nanoseconds(1280));
  CHECK(translator.translate_alone({.npa = 0}, {}).latency == nanoseconds(50));
  CHECK(drive(translator, {{nanoseconds(10), {.npa = 0}}}).at(0).time == nanoseconds(60));
  REQUIRE(translator.submit({}, nanoseconds(60)));
  CHECK_REFUSED("timed ones were in flight", translator.translate_alone({}, nanoseconds(60)));
}

TEST_CASE("A host's mistakes are named") {
  CHECK_REFUSED("stations: has 1 entries, and there are 2 ports", host::Translator({.stations = {0}}, 2));
  CHECK_REFUSED("station 16 does not exist", host::Translator({.stations = {16}}, 1));
  CHECK_REFUSED("set: ", host::Translator({.set = {"l2.entires=1"}}, 1));
  CHECK_REFUSED("pretranslate.lead: acts at a workload's launch",
                host::Translator({.set = {"pretranslate.lead=1us"}}, 1));
  CHECK_REFUSED("port 1 does not exist", host::Translator({}, 1).submit({.port = 1}, {}));
}

}  // namespace
