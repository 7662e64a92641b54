// Each stock policy on accesses worked out by hand, and the contract that all of them keep.
#include <memory>
#include <string>
#include <string_view>

#include "ratsim/table/contract.hpp"
#include "support/catch.hpp"

namespace {

using namespace ratsim;

/// What each miss evicts. A letter's page number is its place in the alphabet, from 0.
std::string victims(const TableSpec& spec, std::string_view letters) {
  Table<int> table(spec);
  std::string evicted;
  for (const char letter : letters) {
    const PageKey key{PageNumber(letter - 'A')};
    if (const auto gone = table.lookup(key) == nullptr ? table.fill(key) : std::nullopt) {
      evicted += static_cast<char>('A' + gone->page().count());
    }
  }
  return evicted;
}

TEST_CASE("Each policy evicts what its rule says") {
  const auto of = [](const char* policy, std::string_view letters) {
    return victims({.entries = 4, .policy = policy}, letters);
  };
  const std::string_view letters = "ABCDCAEFGH";
  CHECK(of("lru", letters) == "BDCA");
  CHECK(of("fifo", letters) == "ABCD");
  // The hand spares A and C once.
  CHECK(of("clock", letters) == "BDAE");
  // After A the root points to the upper half, where C was used last.
  CHECK(of("plru", letters) == "DBCA");
  // A and C are at 0, and reach 3 only after E to H have aged out.
  CHECK(of("srrip", letters) == "BDEF");
  // Each new entry is at 3 at once.
  CHECK(of("brrip", letters) == "BEFG");
}

TEST_CASE("BRRIP keeps its 32nd fill longer") {
  Table<int> table({.entries = 2, .policy = "brrip"});
  for (std::uint64_t number = 1; number <= 40; ++number) {
    table.fill(PageKey(PageNumber(number)));
  }
  CHECK(table.peek(PageKey(PageNumber(32))) != nullptr);
}

TEST_CASE("DRRIP's followers take the side of the leader that misses less") {
  // Of four sets, 0 leads for SRRIP and 1 for BRRIP. Set 2 then takes C, G, K and O into two ways.
  const TableSpec spec{.entries = 8, .ways = 2, .policy = "drrip"};
  CHECK(victims(spec, "BCGKO") == "CG");
  CHECK(victims(spec, "ACGKO") == "CK");
}

TEST_CASE("The random policy follows its seed") {
  // SplitMix64's published first output from state 0.
  REQUIRE(detail::mix(0) == 0xe220a8397b1dcdafU);
  const std::string evicted = victims({.entries = 4, .policy = "random", .seed = 0}, "ABCDE");
  CHECK(evicted == std::string(1, static_cast<char>('A' + detail::mix(0xe220a8397b1dcdafU) % 4)));
  CHECK(victims({.entries = 4, .policy = "random", .seed = 1}, "ABCDEFGHIJKLMNOP") !=
        victims({.entries = 4, .policy = "random", .seed = 2}, "ABCDEFGHIJKLMNOP"));
}

TEST_CASE("A hashed index spreads a stride that would share one set") {
  CHECK(victims({.entries = 8, .ways = 2}, "AEIMQUY").size() == 5);
  CHECK(victims({.entries = 8, .ways = 2, .index = "hashed"}, "AEIMQUY").size() < 3);
}

TEST_CASE("Each policy holds an odd geometry's worth of pages, or refuses by name") {
  const auto [sets, ways] = GENERATE(std::pair(1U, 1U), std::pair(3U, 1U), std::pair(3U, 12U));
  for (const std::string_view name : NamedReplacement::names()) {
    const TableSpec spec{.entries = sets * ways, .ways = ways, .policy = std::string(name), .name = "l2"};
    if (name == "plru" && ways == 12) {
      CHECK_REFUSED("l2.policy: plru needs a power of two of ways, not 12", Table<int>(spec));
    } else if (name == "drrip" && sets == 1) {
      CHECK_REFUSED("l2.policy: drrip needs two sets", Table<int>(spec));
    } else {
      Table<int> table(spec);
      for (std::uint64_t number = 0; number <= spec.entries; ++number) {
        CHECK(table.fill(PageKey(PageNumber(number + 5))).has_value() == (number == spec.entries));
      }
    }
  }
}

struct WithoutState {
  void on_fill(const Slot& /*slot*/) {}
  void on_hit(const Slot& /*slot*/) {}
  void on_invalidate(const Slot& /*slot*/) {}
};

struct SharesItsHand : WithoutState {
  explicit SharesItsHand(Geometry geometry) : ways(geometry.ways) {}
  [[nodiscard]] std::uint32_t victim(std::uint32_t /*set*/) const {
    return static_cast<std::uint32_t>(detail::mix(++*hand) % ways);
  }
  std::uint32_t ways;
  std::shared_ptr<std::uint64_t> hand = std::make_shared<std::uint64_t>();
};

struct KeepsAGlobal : SharesItsHand {
  explicit KeepsAGlobal(Geometry geometry) : SharesItsHand(geometry) {
    static std::uint64_t tables = 0;
    *hand = ++tables;
  }
};

struct AssumesTwoWays : WithoutState {
  explicit AssumesTwoWays(Geometry /*geometry*/) {}
  static std::uint32_t victim(std::uint32_t /*set*/) { return 1; }
};

template <class... Policies>
std::size_t breaches_of() {
  return (check_contract<Policies>().size() + ...);
}

TEST_CASE("The stock policies keep the contract, and the check finds those that do not") {
  CHECK(breaches_of<Lru, Fifo, ClockHand, TreePlru, SeededRandom, Srrip, Brrip, Drrip>() == 0);
  CHECK_THAT(check_contract<AssumesTwoWays>().at(0),
             contains("with 1 sets of 1 ways, the replacement policy chose 1"));
  CHECK_THAT(check_contract<SharesItsHand>().at(0), contains("a copy chose differently"));
  CHECK_THAT(check_contract<KeepsAGlobal>().at(0), contains("keep no static state"));
}

}  // namespace
