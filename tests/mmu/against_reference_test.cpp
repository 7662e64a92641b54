#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/sim/replay.hpp"
#include "reference/mmu.hpp"
#include "support/catch.hpp"
#include "support/random_structures.hpp"

namespace {

using namespace ratsim;
using support::Dice;
using support::Int;

struct Scenario {
  Config config;
  std::vector<Request> requests;
  reference::MmuResult expected;
};

Scenario random_scenario(Dice& dice) {
  reference::MmuSettings settings = support::random_mmu(dice);
  if (dice.one_in(10)) {
    support::shrink_pages(settings);
  }
  support::add_random_structures(dice, settings);
  const Int pages = dice.pick({1, 3, 6, 12, 40});
  const Int spacing = dice.pick({1, 1, 3, 17});
  const Int longest_gap = dice.pick({0, 1, 1, 3, 30});
  const Int tenants = dice.pick({1, 1, 2});
  // With few offsets and sources, requests often share a region and must keep their order.
  const Int last_offset = dice.pick({255, 511, 1023});
  const Int sources = dice.pick({1, 1, 2});
  Scenario scenario{.config = support::config_of(settings), .requests = {}, .expected = {}};
  std::vector<reference::Request> plain;
  Int cycle = 0;
  for (Int id = 0, count = dice.pick({1, 40, 150, 600}); id < count; ++id) {
    cycle += dice.one_in(50) ? dice.between(0, 200) : dice.between(0, longest_gap);
    const Int npa =
        (dice.between(0, pages - 1) * spacing << settings.page_shift) + dice.between(0, last_offset);
    const reference::Request request{id,
                                     cycle,
                                     dice.between(0, settings.stations - 1),
                                     npa,
                                     dice.between(0, tenants - 1),
                                     dice.between(0, sources - 1)};
    plain.push_back(request);
    scenario.requests.push_back({.id = static_cast<std::uint64_t>(id),
                                 .npa = Npa(npa),
                                 .arrival = Cycles(cycle),
                                 .station = support::u32(request.station),
                                 .source = support::u32(request.source),
                                 .tenant = static_cast<TenantId>(request.tenant)});
  }
  scenario.expected = reference::replay(settings, plain);
  return scenario;
}

void compare(const Scenario& scenario, std::vector<Completion> actual, const MmuStats& stats) {
  REQUIRE(actual.size() == scenario.expected.done.size());
  std::ranges::sort(actual, {}, [](const Completion& c) { return c.request.id; });
  MmuStats recount{.walks = static_cast<std::uint64_t>(scenario.expected.walks),
                   .table_reads = static_cast<std::uint64_t>(scenario.expected.reads)};
  for (std::size_t id = 0; id < actual.size(); ++id) {
    const Completion& c = actual[id];
    if (c.request != scenario.requests[id] ||
        support::describe(c) != support::describe(scenario.expected.done[id]) ||
        c.parts.total() != c.latency()) {
      FAIL("request " << id << ": " << support::describe(c) << " but expected "
                      << support::describe(scenario.expected.done[id]));
    }
    ++recount.outcomes[c.outcome];
    recount.merged_into[c.waited_for] += c.outcome == Outcome::l1_merge ? 1U : 0U;
    recount.faults += c.faulted() ? 1U : 0U;
    recount.latency.add(c.latency());
    for (const auto& [name, part] : detail::latency_parts) {
      recount.parts.*part += c.parts.*part;
    }
  }
  REQUIRE(support::counts_of(stats) == support::counts_of(scenario.expected));
  REQUIRE(support::counters_of(stats) == scenario.expected.counters);
  REQUIRE(support::describe_occupancy(stats.occupancy) ==
          support::describe_occupancy(scenario.expected.occupancy));
  recount.counters = stats.counters;
  recount.occupancy = stats.occupancy;
  REQUIRE(stats == recount);
}

template <class Drive>
void for_random_scenarios(Drive drive) {
  support::Coverage coverage(400);
  for (std::uint64_t seed = 0; seed < support::seeds(400); ++seed) {
    INFO("seed " << seed);
    Dice dice(seed);
    const Scenario scenario = random_scenario(dice);
    std::vector<Completion> actual;
    const MmuStats stats = drive(scenario, dice, actual);
    compare(scenario, actual, stats);
    coverage.add(scenario.expected);
  }
  CHECK(coverage.rare_in_structures(10) == std::vector<std::string>{});
}

void collect_on_time(LinkMMU<>& mmu, Cycles cycle, std::vector<Completion>& actual) {
  for (const Completion& completion : mmu.advance(cycle)) {
    if (completion.done != cycle) {
      FAIL("done in cycle " << completion.done.count() << " but handed out in " << cycle.count());
    }
    actual.push_back(completion);
  }
}

TEST_CASE("A host that ticks every cycle gets the reference's completions, each in its cycle") {
  for_random_scenarios([](const Scenario& scenario, Dice& dice, std::vector<Completion>& actual) {
    LinkMMU<> mmu(scenario.config);
    const bool advance_first = dice.one_in(2);
    auto next = scenario.requests.begin();
    for (Cycles cycle; next != scenario.requests.end() || !mmu.idle(); cycle += 1_cycles) {
      if (advance_first) {
        collect_on_time(mmu, cycle, actual);
      }
      for (; next != scenario.requests.end() && next->arrival == cycle; ++next) {
        REQUIRE(mmu.submit(*next));
      }
      collect_on_time(mmu, cycle, actual);
    }
    return mmu.stats();
  });
}

TEST_CASE("A host that submits late arrivals first and jumps to each next event misses nothing") {
  for_random_scenarios([](const Scenario& scenario, Dice& /*dice*/, std::vector<Completion>& actual) {
    LinkMMU<> mmu(scenario.config);
    std::vector<Request> backwards = scenario.requests;
    std::ranges::sort(backwards, {}, [](const Request& r) { return std::pair(-r.arrival.count(), r.id); });
    for (const Request& request : backwards) {
      REQUIRE(mmu.submit(request));
    }
    while (const std::optional<Cycles> next = mmu.next_event()) {
      collect_on_time(mmu, *next, actual);
    }
    return mmu.stats();
  });
}

TEST_CASE("The batch calls, which run ahead, give the reference's completions in each station's order") {
  for_random_scenarios([](const Scenario& scenario, Dice& dice, std::vector<Completion>& actual) {
    LinkMMU<> mmu(scenario.config);
    std::vector<std::pair<Cycles, Cycles>> latest(scenario.config.pod.stations);
    const auto sink = [&](const Completion& c) {
      if (const std::pair place(c.done, c.accepted());
          std::exchange(latest[c.request.station], place) >= place) {
        FAIL("request " << c.request.id << " came out of order");
      }
      actual.push_back(c);
    };
    for (auto next = scenario.requests.begin(); next != scenario.requests.end();) {
      const auto end = next + std::min<Int>(dice.between(1, 80), scenario.requests.end() - next);
      std::vector<Request> batch(next, end);
      std::ranges::sort(batch, {}, [](const Request& r) { return std::pair(r.station, r.id); });
      mmu.feed(batch, sink);
      mmu.advance((end - 1)->arrival, sink);
      next = end;
    }
    mmu.drain(sink);
    return mmu.stats();
  });
}

TEST_CASE("A host may change between single and batch calls, and its certain hits are accepted at once") {
  std::uint64_t at_once = 0;
  for_random_scenarios([&](const Scenario& scenario, Dice& dice, std::vector<Completion>& actual) {
    LinkMMU<> mmu(scenario.config);
    const auto sink = [&](const Completion& c) { actual.push_back(c); };
    for (const Request& request : scenario.requests) {
      if (dice.one_in(8)) {
        mmu.advance(request.arrival, sink);
      } else {
        std::ranges::for_each(mmu.advance(request.arrival), sink);
      }
      if (dice.one_in(8)) {
        mmu.feed(std::span(&request, 1), sink);
      } else {
        const std::uint64_t before = mmu.requests_run_ahead();
        REQUIRE(mmu.submit(request));
        at_once += mmu.requests_run_ahead() - before;
      }
    }
    std::ranges::for_each(mmu.drain(), sink);
    return mmu.stats();
  });
  CHECK(at_once > 1000);
}

TEST_CASE("A host sees the same in every cycle with short cuts and without") {
  for (std::uint64_t seed = 0; seed < support::seeds(100); ++seed) {
    INFO("seed " << seed);
    Dice dice(seed);
    const Scenario scenario = random_scenario(dice);
    const auto limit = support::u32(dice.pick({1, 2, 1000}));
    LinkMMU<> quick(scenario.config, {.input_queue = limit});
    LinkMMU<> plain(scenario.config, {.input_queue = limit, .short_cuts = false});
    const auto advance = [&](Cycles cycle) {
      const std::optional<Cycles> next = quick.next_event();
      const std::span<const Completion> done = quick.advance(cycle);
      REQUIRE(std::ranges::equal(done, plain.advance(cycle)));
      REQUIRE((done.empty() || next <= done.front().done));
      REQUIRE(std::tuple(quick.in_flight(), quick.idle(), quick.shootdowns_completed(), quick.queued(0)) ==
              std::tuple(plain.in_flight(), plain.idle(), plain.shootdowns_completed(), plain.queued(0)));
    };
    for (const Request& request : scenario.requests) {
      advance(request.arrival);
      REQUIRE(quick.submit(request) == plain.submit(request));
      if (dice.one_in(60)) {
        REQUIRE(quick.shoot_down() == plain.shoot_down());
      }
    }
    while (const std::optional<Cycles> next = plain.next_event()) {
      advance(*next);
    }
    REQUIRE(quick.stats() == plain.stats());
  }
}

TEST_CASE("A hit that a batch call has handed out early still leaves its queue in the next cycle") {
  LinkMMU<> mmu({}, {.input_queue = 1});
  REQUIRE(mmu.submit({}));
  mmu.drain();
  const Request hit{.arrival = mmu.now()};
  REQUIRE(mmu.submit(hit));
  mmu.advance(mmu.now(), [](const Completion& /*done*/) {});
  CHECK_FALSE(mmu.submit(hit));
  REQUIRE(mmu.next_event() == hit.arrival + 1_cycles);
  mmu.advance(*mmu.next_event());
  CHECK(mmu.queued(0) == 0);
}

TEST_CASE("Replay gives the reference's completions") {
  for_random_scenarios([](const Scenario& scenario, Dice& /*dice*/, std::vector<Completion>& actual) {
    return replay(scenario.requests, scenario.config,
                  [&](const Completion& c, GpuId) { actual.push_back(c); })
        .stats;
  });
}

}  // namespace
