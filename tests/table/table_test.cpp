#include "ratsim/table/table.hpp"
#include "ratsim/core/detail/random.hpp"

#include <algorithm>
#include <random>
#include <string_view>

#include "ratsim/mmu/tlb.hpp"
#include "support/catch.hpp"

namespace {

using namespace ratsim;

PageKey page(std::uint64_t number, TenantId tenant = 0) { return PageKey(PageNumber(number), tenant); }

template <class AnyTable>
int misses(AnyTable table, std::string_view pages) {
  int count = 0;
  for (const char name : pages) {
    if (table.lookup(page(static_cast<std::uint64_t>(name))) == nullptr) {
      ++count;
      table.fill(page(static_cast<std::uint64_t>(name)));
    }
  }
  return count;
}

TEST_CASE("The policy that is chosen is the one that runs") {
  CHECK(misses(Table<int>({.entries = 2, .policy = "lru"}), "ABACA") == 3);
  CHECK(misses(Table<int>({.entries = 2, .policy = "fifo"}), "ABACA") == 4);
  CHECK(misses(Table<int, Lru>({.entries = 2}), "ABCABC") == 6);
  CHECK(misses(Table<int, Fifo>({.entries = 2}), "ABACA") == 4);
  CHECK_REFUSED("l2.policy: 'mru' is not one of lru, fifo",
                Table<int>({.entries = 2, .policy = "mru", .name = "l2"}));
  CHECK_REFUSED("the policy type fixes it to 'lru'", Table<int, Lru>({.entries = 2, .policy = "fifo"}));
}

TEST_CASE("Odd geometries hold as many consecutive pages as they have entries") {
  const auto [sets, ways] =
      GENERATE(std::pair(1U, 1U), std::pair(3U, 1U), std::pair(3U, 12U), std::pair(3U, 40U));
  Table<int> table({.entries = sets * ways, .ways = ways, .policy = GENERATE("lru", "fifo")});
  for (std::uint64_t number = 7; number < 7 + sets * ways; ++number) {
    CHECK_FALSE(table.fill(page(number)));
  }
  CHECK(table.fill(page(7 + sets * ways)) == page(7));
}

TEST_CASE("A geometry that cannot be built is refused by name") {
  CHECK_REFUSED("l2.ways: 4 ways do not divide l2.entries, which is 10",
                Table<int>({.entries = 10, .ways = 4, .name = "l2"}));
  CHECK_REFUSED("l1.entries: must be from 1", Table<int>({.entries = 0, .name = "l1"}));
  CHECK_REFUSED("l1.ways: must be from 1", Table<int>({.entries = 4, .ways = 0, .name = "l1"}));
}

TEST_CASE("A peek leaves recency alone, and a second fill is a hit") {
  Table<int> table({.entries = 2});
  table.fill(page(1), 10);
  table.fill(page(2), 20);
  CHECK(*table.peek(page(1)) == 10);
  CHECK(table.fill(page(3)) == page(1));
  CHECK_FALSE(table.fill(page(2), 21));
  CHECK(table.fill(page(4)) == page(3));
  CHECK(*table.peek(page(2)) == 21);
}

TEST_CASE("An invalidated way is refilled before anything is evicted") {
  Table<int> table({.entries = 3, .policy = GENERATE("lru", "fifo")});
  for (const std::uint64_t number : {1U, 2U, 3U}) {
    table.fill(page(number));
  }
  CHECK(table.invalidate(page(2)));
  CHECK_FALSE(table.invalidate(page(2)));
  CHECK(table.peek(page(2)) == nullptr);
  CHECK_FALSE(table.fill(page(4)));
  CHECK(table.fill(page(5)) == page(1));
  CHECK(table.fill(page(6)) == page(3));
}

TEST_CASE("Narrow and wide tables agree with a plain list") {
  const std::uint32_t ways = GENERATE(4U, 32U, 33U, 100U);
  const bool lru = GENERATE(true, false);
  Table<int> table({.entries = 2 * ways, .ways = ways, .policy = lru ? "lru" : "fifo"});
  std::array<std::vector<std::uint64_t>, 2> sets;
  std::mt19937_64 random(ways);
  for (int access = 0; access < 5000; ++access) {
    const std::uint64_t number = random() % (3 * std::uint64_t{ways}) * 1021;
    std::vector<std::uint64_t>& set = sets.at(number % 2);
    const auto found = std::ranges::find(set, number);
    REQUIRE((table.lookup(page(number)) != nullptr) == (found != set.end()));
    if (found == set.end()) {
      table.fill(page(number));
      set.push_back(number);
      set.erase(set.begin(), set.begin() + (set.size() > ways ? 1 : 0));
    } else if (lru) {
      std::rotate(found, found + 1, set.end());
    }
  }
}

struct OutOfRange : Lru {
  using Lru::Lru;
  static std::uint32_t victim(std::uint32_t /*set*/) { return 7; }
};

struct Misspelt : Lru {
  using Lru::Lru;
  void victim();
};

static_assert(ReplacementPolicy<OutOfRange> && !ReplacementPolicy<Misspelt>);

TEST_CASE("A policy that names a way that does not exist is stopped") {
  CHECK_REFUSED("the replacement policy chose 7", misses(Table<int, OutOfRange>({.entries = 2}), "ABC"));
}

TEST_CASE("A TLB alone translates, and keeps tenants apart") {
  Tlb<> tlb({.entries = 4, .ways = 2});
  tlb.fill(page(1), {.npa = 0x200000_npa, .spa = 0x600000_spa, .bytes = 2_MiB, .page_size = 2_MiB});
  CHECK(tlb.lookup(page(1))->apply(0x200123_npa) == 0x600123_spa);
  CHECK(tlb.lookup(page(1, 1)) == nullptr);
}

TEST_CASE("Both ways of finding the oldest stamp find it at any place") {
  for (std::size_t size = 1; size <= 32; ++size) {
    for (std::size_t at = 0; at < size; ++at) {
      std::vector<double> stamps(size, 2);
      stamps[at] = 1;
      REQUIRE(detail::least(stamps) == 1);
      REQUIRE(detail::least_portably(stamps) == 1);
    }
  }
}

TEST_CASE("Both ways of comparing a row with a limit find the values below it") {
  for (std::uint32_t wanted = 0; wanted < 1U << 16U; wanted += 7) {
    std::array<double, 16> row{};
    for (std::size_t at = 0; at < row.size(); ++at) {
      row.at(at) = (wanted >> at & 1U) != 0 ? 1 : static_cast<double>(2 + at % 2);
    }
    REQUIRE(detail::below(row, 2) == wanted);
    REQUIRE(detail::below_portably(row, 2) == wanted);
  }
}

TEST_CASE("Both ways of comparing a row of tags find what a loop finds") {
  detail::Random random(1);
  std::array<std::uint8_t, 32> row{};
  for (int round = 0; round < 2000; ++round) {
    // Values that differ in one bit, or by one, are those that a compare within a word could confuse.
    const auto draw = [&] {
      return std::array<std::uint8_t, 6>{0, 1, 0x7f, 0x80, 0x81, 0xff}.at(random.below(6));
    };
    std::ranges::generate(row, draw);
    const std::uint8_t tag = draw();
    std::uint32_t expected = 0;
    for (std::size_t at = 0; at < row.size(); ++at) {
      expected |= row.at(at) == tag ? 1U << at : 0;
    }
    REQUIRE(detail::match(row, tag) == expected);
    REQUIRE(detail::match_portably(row, tag) == expected);
  }
}

}  // namespace
