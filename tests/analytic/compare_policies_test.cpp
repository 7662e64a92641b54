#include "ratsim/analytic/compare_policies.hpp"

#include <algorithm>
#include <set>
#include <string>

#include "support/catch.hpp"
#include "support/random_settings.hpp"

namespace {

using namespace ratsim;

AccessLog log_of(std::string_view letters) {
  AccessLog log;
  for (const char letter : letters) {
    log.add(Request{.npa = Npa{} + 2_MiB * (letter - 'A')});
  }
  return log;
}

PolicyResult result_of(const PolicyComparison& comparison, std::string_view policy, std::uint32_t entries) {
  const auto found = std::ranges::find_if(comparison.results, [&](const PolicyResult& result) {
    return result.policy == policy && result.entries == entries;
  });
  REQUIRE(found != comparison.results.end());
  return *found;
}

/// The fewest misses of any choice of victims, by trying them all.
std::uint64_t fewest_misses(std::string_view letters, std::size_t entries, std::set<char> held = {}) {
  if (letters.empty()) {
    return 0;
  }
  if (const bool miss = held.insert(letters[0]).second; held.size() <= entries) {
    return (miss ? 1U : 0U) + fewest_misses(letters.substr(1), entries, held);
  }
  std::uint64_t fewest = UINT64_MAX;
  for (const char victim : held) {
    std::set<char> rest = held;
    rest.erase(victim);
    fewest =
        victim == letters[0] ? fewest : std::min(fewest, 1 + fewest_misses(letters.substr(1), entries, rest));
  }
  return fewest;
}

TEST_CASE("On a loop one page too long, LRU misses six times and Belady four") {
  const PolicyComparison comparison = compare_policies(log_of("ABCABC"), {.entries = {2}});
  const PolicyResult lru = result_of(comparison, "lru", 2);
  CHECK((lru.accesses == 6 && lru.compulsory == 3 && lru.capacity == 3 && lru.conflict == 0 &&
         lru.above_belady == 2));
  CHECK(result_of(comparison, "belady", 2).misses() == 4);
  CHECK(comparison.lru_curve.by_entries == std::vector<std::uint64_t>{6, 6, 6, 3});
  CHECK_THAT(comparison.notes.at(0), contains("left out at 2 entries: drrip needs two sets"));
}

TEST_CASE("Pages that share a set conflict, and each policy gives its storage") {
  const PolicyComparison comparison = compare_policies(log_of("ACEACE"), {.entries = {4}, .ways = 2});
  CHECK(result_of(comparison, "lru", 4).conflict == 3);
  CHECK(result_of(comparison, "belady", 4).conflict == 1);
  std::vector<std::uint64_t> bits;
  for (const PolicyResult& result : compare_policies(log_of("A"), {.entries = {64}, .ways = 8}).results) {
    bits.push_back(result.storage_bits.value_or(999));
  }
  CHECK(bits == std::vector<std::uint64_t>{192, 24, 88, 56, 0, 128, 133, 143, 999});
}

TEST_CASE("Belady's count is the least possible, and the curve is LRU's at every size") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    support::Dice dice(seed);
    std::string letters(13, 'A');
    std::ranges::generate(letters, [&] { return static_cast<char>('A' + dice.between(0, 4)); });
    INFO(letters);
    const PolicyComparison comparison = compare_policies(log_of(letters), {.entries = {1, 2, 3, 4, 6}});
    for (const std::uint32_t entries : {1U, 2U, 3U, 4U, 6U}) {
      REQUIRE(result_of(comparison, "belady", entries).misses() == fewest_misses(letters, entries));
      REQUIRE(comparison.lru_curve.misses(entries) == result_of(comparison, "lru", entries).misses());
    }
  }
}

TEST_CASE("Each destination, or each of its stations, has a table of its own") {
  for (const auto& [per, tables] : {std::pair{TablePer::gpu, 2U}, {TablePer::station, 3U}}) {
    AccessLog log({}, per);
    log.add({.station = 0}, 0);
    log.add({.station = 1}, 0);
    log.add({.station = 1}, 5);
    CHECK(compare_policies(log).results.front().misses() == tables);
  }
}

}  // namespace
