// Each mechanism on a trace worked out by hand. With the preset, a request that hits takes 50 cycles, one
// that hits the L2 150, one that needs a single read 470, and a cold one 1,280.
#include <string>
#include <vector>

#include "ratsim/mmu/link_mmu.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using support::settings;
using Latencies = std::vector<std::int64_t>;

const std::string contiguous = "mmu.map=0x0:0x100000000:4GiB";

struct Touch {
  std::int64_t cycle;
  std::uint64_t page;
  StationId station = 0;
  GpuId source = 0;
  TenantId tenant = 0;
  Op op = Op::store;
};

class Bench {
 public:
  explicit Bench(const std::vector<std::string>& changes) : mmu(settings(changes)) {}

  LinkMMU<> mmu;
  std::vector<Completion> done;

  void submit(const std::vector<Touch>& touches) {
    for (const Touch& touch : touches) {
      REQUIRE(mmu.submit({done.size(), Npa{} + 2_MiB * touch.page, Cycles(touch.cycle), touch.station,
                          touch.source, touch.tenant, touch.op}));
      done.emplace_back();
    }
  }
  void advance(Cycles cycle) { keep(mmu.advance(cycle)); }

  Latencies run(const std::vector<Touch>& touches = {}) {
    submit(touches);
    keep(mmu.drain());
    Latencies latencies;
    latencies.reserve(done.size());
    for (const Completion& completion : done) {
      latencies.push_back(completion.latency().count());
    }
    return latencies;
  }

 private:
  void keep(std::span<const Completion> completions) {
    for (const Completion& completion : completions) {
      done.at(completion.request.id) = completion;
    }
  }
};

TEST_CASE("Prefetch A, B and C; use A during its walk, B after it and C never") {
  const bool to_l1 = GENERATE(true, false);
  Bench bench(
      {"prefetch.guide=layout", "prefetch.ahead=3", to_l1 ? "prefetch.level=l1" : "prefetch.level=l2"});
  bench.mmu.guide(0, {{.pages = {PageNumber(0), PageNumber(1), PageNumber(2)}}});
  // A's walk ends at 1,280. In the L1 the request is second in its MSHR.
  CHECK(bench.run({{500, 0}, {2000, 1}}) == (to_l1 ? Latencies{781, 50} : Latencies{780, 150}));
  CHECK(bench.mmu.stats().prefetches == PrefetchStats{.issued = 3, .timely = 1, .late = 1});
  CHECK(bench.mmu.stats().prefetches.unused() == 1);
  CHECK(bench.mmu.stats().walks == 3);
}

TEST_CASE("A guide stays its look-ahead in front, and a profile is the first touches") {
  Bench bench({"prefetch.guide=profile", "prefetch.level=l1"});
  bench.mmu.guide(0, {{.pages = {PageNumber(5), PageNumber(9), PageNumber(7)}}});
  // Page 9 is asked for in cycle 2,001, and arrives 470 later. Its use asks for page 7.
  CHECK(bench.run({{2000, 5}, {2100, 9}, {3000, 7}, {3001, 5}}) == Latencies{50, 372, 50, 50});
  CHECK(bench.mmu.take_profile(0).at(0).pages == std::vector{PageNumber(5), PageNumber(9), PageNumber(7)});
  CHECK(bench.mmu.take_profile(0).empty());
}

TEST_CASE("A prefetch that evicts what is needed next pollutes") {
  Bench bench({"prefetch.policy=next_page", "prefetch.level=l1", "l1.entries=1"});
  // Page 1 arrives a cycle after page 0 and takes its place. It is then redundant for the second miss.
  CHECK(bench.run({{0, 0}, {2000, 0}}) == Latencies{1280, 150});
  CHECK(bench.mmu.stats().prefetches == PrefetchStats{.issued = 1, .polluting = 1, .redundant = 1});
}

TEST_CASE("The stride prefetcher follows each source after two equal steps") {
  Bench bench({"prefetch.policy=stride"});
  CHECK(bench.run({{0, 0, 0, 1},
                   {2000, 100, 0, 2},
                   {3000, 3, 0, 1},
                   {4000, 99, 0, 2},
                   {5000, 6, 0, 1},
                   {6000, 98, 0, 2},
                   {7000, 9, 0, 1},
                   {8000, 97, 0, 2}}) == Latencies{1280, 470, 470, 470, 470, 470, 150, 150});
}

TEST_CASE("The distance prefetcher learns which step follows which") {
  // The steps are 1, 4, 1, 4, 1. The second 1 predicts the 4, and that the 1.
  CHECK(Bench({"prefetch.policy=distance"})
            .run({{0, 0}, {2000, 1}, {3000, 5}, {4000, 6}, {5000, 10}, {6000, 11}}) ==
        Latencies{1280, 470, 470, 470, 150, 150});
}

TEST_CASE("Followers fetch what a leader walked for, until it misleads them") {
  Bench bench({"prefetch.policy=leader_follower", "pod.stations=2", "l1.entries=1"});
  // Station 1 uses page 0, so its trust is 3. Pages 1 and 2 are evicted unused, which leaves 1, and page 4 is
  // not fetched.
  CHECK(bench.run({{0, 0}, {2000, 0, 1}, {3000, 1}, {4000, 2}, {5000, 3}, {6000, 4}, {7000, 4, 1}}) ==
        Latencies{1280, 50, 470, 470, 470, 470, 150});
  CHECK(bench.mmu.stats().prefetches == PrefetchStats{.issued = 4, .timely = 1});
}

TEST_CASE("Walks whose entries share a line merge") {
  Bench bench({"walker.line_entries=8", "walker.count=1"});
  CHECK(bench.run({{0, 0}, {1, 7}, {2, 8}}) == Latencies{1280, 1279, 1598});
  CHECK(bench.done[1].outcome == Outcome::l2_merge);
  CHECK((bench.mmu.stats().walks == 2 && bench.mmu.stats().merged_walks == 1));
}

TEST_CASE("Round-robin lets a quiet source pass a busy one") {
  const std::vector<Touch> touches = {{0, 0, 0, 1}, {1, 1, 0, 1}, {2, 2, 0, 1}, {3, 3, 0, 2}};
  CHECK(Bench({"walker.count=1"}).run(touches) == Latencies{1280, 1599, 1918, 2237});
  CHECK(Bench({"walker.count=1", "walker.order=round_robin"}).run(touches) ==
        Latencies{1280, 1919, 2238, 1597});
}

TEST_CASE("A right guess saves its window, and a wrong one costs its penalty") {
  Bench bench({"speculation.entries=4", "speculation.window=200ns", "speculation.penalty=30ns",
               "mmu.map=0x0:0x100000000:4MiB,0x400000:0x0:2MiB"});
  CHECK(bench.run({{0, 0}, {2000, 1}, {3000, 2}}) == Latencies{1280, 270, 500});
  CHECK(bench.done[2].spa == 0x0_spa);
  CHECK((bench.mmu.stats().guesses == 2 && bench.mmu.stats().wrong_guesses == 1 &&
         bench.mmu.stats().walks == 3));
}

TEST_CASE("A large page has a shorter walk and one entry, beside small ones") {
  Bench bench({"mmu.large_pages=1GiB", "mmu.map=0x0:0x100000000:1026MiB"});
  // Page 512 lies beyond the large one, under the same entry of the second level.
  CHECK(bench.run({{0, 0}, {2000, 511}, {3000, 512}}) == Latencies{1010, 50, 740});
  CHECK(bench.done[1].spa == 0x13fe00000_spa);
}

TEST_CASE("A coalesced entry covers the contiguous part of its group") {
  CHECK(Bench({"mmu.coalesce=4", "mmu.map=0x0:0x100000000:6MiB"})
            .run({{0, 1}, {2000, 0}, {3000, 2, 1}, {4000, 3}, {5000, 0}}) ==
        Latencies{1280, 50, 150, 470, 50});
}

TEST_CASE("A range is hit one read after the walk that found it") {
  const auto second = [](std::int64_t cycle) {
    return Bench({"range.entries=2", contiguous}).run({{0, 0}, {cycle, 9}})[1];
  };
  CHECK(second(1280 + 270 - 50) == 150);
  CHECK(second(1280 + 270 - 51) == 470);
}

TEST_CASE("Only what was granted last is allowed, and a denied request has no SPA") {
  Bench bench({"isolation.check=true", "isolation.grants=0x0:4MiB:r:all,0x0:2MiB:wa:3"});
  CHECK(bench.run({{0, 0, 0, 3},
                   {2000, 0, 0, 4},
                   {3000, 0, 0, 4, 0, Op::load},
                   {4000, 0, 0, 3, 0, Op::load},
                   {5000, 0, 0, 3, 1}}) == Latencies{1290, 60, 60, 60, 1290});
  std::string allowed;
  for (const Completion& completion : bench.done) {
    CHECK(completion.denied == completion.faulted());
    allowed += completion.denied ? 'n' : 'y';
  }
  CHECK(allowed == "ynynn");
  CHECK((bench.mmu.stats().denied == 3 && bench.mmu.stats().faults == 3));
  CHECK_REFUSED("isolation.check: is false", LinkMMU<>().grant({.bytes = 1_B}));
}

TEST_CASE("With private entries each source walks for itself, to the same frame") {
  Bench bench({"isolation.private_entries=true"});
  CHECK(bench.run({{0, 0, 0, 1}, {2000, 0, 0, 2}, {3000, 0, 0, 1}}) == Latencies{1280, 470, 50});
  CHECK(bench.done[0].spa == bench.done[1].spa);
}

TEST_CASE("Partitions shield a tenant's entries and walkers from its neighbour") {
  const std::vector<Touch> flood = {{0, 0}, {2000, 0, 0, 0, 1}, {4000, 1, 0, 0, 1}, {5000, 0}};
  CHECK(Bench({"l1.entries=2"}).run(flood).back() == 150);
  CHECK(Bench({"l1.entries=2", "isolation.way_partitions=2"}).run(flood).back() == 50);
  const std::vector<Touch> rush = {{0, 0, 0, 0, 1}, {1, 1, 0, 0, 1}, {2, 0}};
  CHECK(Bench({"walker.count=2"}).run(rush) == Latencies{1280, 1280, 2408});
  CHECK(Bench({"walker.count=2", "isolation.walker_partitions=2"}).run(rush) == Latencies{1280, 1599, 1280});
}

TEST_CASE("A page that is remapped in mid-walk gives every later request its new frame") {
  Bench bench({contiguous});
  bench.submit({{0, 0}});
  bench.advance(1000_cycles);
  CHECK(bench.mmu.remap({0x0_npa, 0x0_spa, 2_MiB}) == 1);
  bench.submit({{1001, 0}, {1001, 0, 1}});
  // Station 0 takes the command when its miss is done, at 1,280. Station 1 took it at once, and joins the
  // walk.
  bench.advance(1379_cycles);
  CHECK(bench.mmu.shootdowns_completed() == 0);
  bench.advance(1380_cycles);
  CHECK(bench.mmu.shootdowns_completed() == 1);
  CHECK(bench.run() == Latencies{1280, 529, 279});
  CHECK((bench.done[1].spa == 0x0_spa && bench.done[2].spa == 0x0_spa));
}

TEST_CASE("A shootdown takes a page, a range, a tenant or everything") {
  const auto after = [](const Scope& scope) {
    Bench bench({});
    bench.run({{0, 0}, {2000, 1}, {3000, 2}, {4000, 0, 0, 0, 1}});
    bench.mmu.shoot_down(scope);
    const Latencies all = bench.run({{7000, 0}, {9000, 1}, {11000, 2}, {13000, 0, 0, 0, 1}});
    return Latencies(all.begin() + 4, all.end());
  };
  CHECK(after({0, 0x200000_npa, 1_B}) == Latencies{50, 1280, 50, 50});
  CHECK(after({0, 0x200000_npa, 4_MiB}) == Latencies{50, 1280, 470, 50});
  CHECK(after({.tenant = 1}) == Latencies{50, 50, 50, 1280});
  CHECK(after({}) == Latencies{1280, 470, 470, 1280});
}

TEST_CASE("An unmapped page faults, and its neighbours keep their frames") {
  Bench bench({contiguous, "mmu.strict=true"});
  bench.run({{0, 1}});
  bench.mmu.unmap(0x200000_npa, 2_MiB);
  bench.run({{2000, 0}, {4000, 1}, {6000, 2}});
  CHECK((bench.done[1].spa == 0x100000000_spa && bench.done[2].faulted() &&
         bench.done[3].spa == 0x100400000_spa));
  CHECK_REFUSED("must be whole 2MiB pages", bench.mmu.unmap(0x1000_npa, 2_MiB));
}

TEST_CASE("A shootdown cannot go before hits that the batch calls have already completed") {
  LinkMMU<> mmu;
  const Request later{.arrival = 100_cycles};
  mmu.feed(std::span(&later, 1), [](const Completion& /*completion*/) {});
  CHECK_REFUSED("advance to the last of them", mmu.shoot_down());
}

struct TwoBack {
  explicit TwoBack(const PrefetchSpec& /*spec*/) {}
  static void on_first_touch(const FirstTouch& /*touch*/, PageSteps& steps) { steps.push_back(-2); }
};
struct PrefetchingBackwards : DefaultPolicy {
  using Prefetcher = TwoBack;
};

TEST_CASE("A prefetcher of one's own runs, and what lies outside the table is left out") {
  LinkMMU<PrefetchingBackwards> mmu;
  REQUIRE((mmu.submit({.npa = 0x400000_npa}) && mmu.submit({.npa = 0x0_npa, .arrival = 2000_cycles})));
  CHECK(mmu.drain().back().latency() == 150_cycles);
  CHECK(mmu.stats().prefetches == PrefetchStats{.issued = 1, .timely = 1});
}

}  // namespace
