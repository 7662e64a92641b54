// Each part of the MMU, used alone.
#include <vector>

#include "ratsim/mmu/mshr.hpp"
#include "ratsim/mmu/page_table.hpp"
#include "ratsim/mmu/walker.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using support::settings;

TEST_CASE("An MSHR merges up to its limits and gives its targets back in order") {
  const PageKey a(PageNumber(1));
  const PageKey b(PageNumber(2));
  Mshr<char> mshrs({.registers = 1, .targets = 2});
  CHECK(mshrs.hold(a, 'x') == MshrResult::opened);
  CHECK(mshrs.hold(b, '-') == MshrResult::no_register);
  CHECK(mshrs.hold(a, 'y') == MshrResult::merged);
  CHECK(mshrs.hold(a, '-') == MshrResult::page_full);

  auto waiters = mshrs.release(a);
  CHECK_FALSE(mshrs.contains(a));
  CHECK(mshrs.hold(b, 'z') == MshrResult::opened);
  std::string order;
  for (; !waiters.empty(); mshrs.pop(waiters)) {
    order += mshrs.front(waiters);
  }
  CHECK(order == "xy");
  CHECK(mshrs.release(a).empty());
}

TEST_CASE("A walk cache starts a walk just below its deepest hit") {
  PageWalkCache<> cache(settings());
  CHECK(cache.probe(0x0_npa) == 0);
  cache.fill(0, 0x0_npa);
  cache.fill(2, 0x0_npa);
  CHECK(cache.probe(0x3fe00000_npa) == 3);
  CHECK(cache.probe(0x40000000_npa) == 1);
  CHECK(cache.probe(0x0_npa, 1) == 0);
  CHECK_REFUSED("pwc.entries: has 2 sizes, but 2MiB pages have 3 levels",
                PageWalkCache<>(settings({"pwc.entries=2,2"})));
}

std::vector<FinishedWalk> walk(const Config& config, const std::vector<WalkRequest>& requests) {
  Walker<> walker(config);
  for (const WalkRequest& request : requests) {
    walker.request(request);
  }
  std::vector<FinishedWalk> finished;
  while (const std::optional<Cycles> next = walker.next_event()) {
    walker.step(*next, [&](const FinishedWalk& done) { finished.push_back(done); });
  }
  return finished;
}

TEST_CASE("A cold walk reads as many levels as its page size needs") {
  CHECK(walk(settings({"mmu.page_size=4KiB"}), {{}}).at(0).reads == 5);
  CHECK(walk(settings({"mmu.page_size=64KiB"}), {{}}).at(0).reads == 5);
  CHECK(walk(settings(), {{}}).at(0).reads == 4);
  CHECK(walk(settings({"mmu.page_size=1GiB"}), {{}}).at(0).reads == 3);
}

TEST_CASE("With one walker the second walk waits, and then finds the caches warm") {
  const auto walks =
      walk(settings({"walker.count=1"}), {{.ready = 10_cycles}, {.npa = 0x200000_npa, .ready = 10_cycles}});
  REQUIRE(walks.size() == 2);
  CHECK(walks[0].finished == Cycles(10 + 50 + 4 * 270));
  CHECK(walks[1].started == walks[0].finished);
  CHECK(walks[1].finished == walks[0].finished + Cycles(50 + 270));
}

TEST_CASE("A page table maps ranges, and first touches in order around them") {
  constexpr Spa first_frame(std::uint64_t{1} << 44U);
  PageTable<> table(settings());
  table.map({.npa = 0x400000_npa, .spa = first_frame + 2_MiB, .bytes = 4_MiB});
  CHECK(table.translate(0x600010_npa)->apply(0x600010_npa) == first_frame + 4_MiB + 16_B);
  CHECK_FALSE(table.peek(0x800000_npa));
  CHECK(table.translate(0x800000_npa)->spa == first_frame);
  CHECK(table.translate(0x400000_npa, 1)->spa == first_frame + 6_MiB);
  CHECK(table.translate(0x800001_npa)->spa == first_frame);

  CHECK_REFUSED("already mapped", table.map({.npa = 0x0_npa, .bytes = 6_MiB}));
  CHECK_REFUSED("already mapped", table.map({.npa = 0x800000_npa, .bytes = 2_MiB}));
  CHECK_REFUSED("given out on first touch", table.map({.npa = 0x0_npa, .spa = first_frame, .bytes = 2_MiB}));
  CHECK_REFUSED("whole 2MiB pages", table.map({.npa = 0x1000_npa, .bytes = 2_MiB}));
  CHECK_REFUSED("beyond the 57 bits", table.map({.npa = Npa(std::uint64_t{1} << 57U), .bytes = 2_MiB}));
}

TEST_CASE("The table's reach follows its levels") {
  const TableLayout layout(settings({"mmu.level_shifts=39,30,21,12"}));
  CHECK(layout.contains(0xffffffffffff_npa));
  CHECK_REFUSED("NPA 0x1000000000000 is beyond the 48 bits", layout.check(0x1000000000000_npa));
}

}  // namespace
