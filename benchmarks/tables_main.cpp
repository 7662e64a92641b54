// Times the untimed table with each stock policy, beside the LRU that one would otherwise write.
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <functional>
#include <list>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "ratsim/table/table.hpp"

namespace {

using namespace ratsim;

class ListLru {
 public:
  explicit ListLru(std::size_t entries) : entries_(entries) { places_.reserve(entries); }

  bool access(std::uint64_t page) {
    if (const auto found = places_.find(page); found != places_.end()) {
      order_.splice(order_.begin(), order_, found->second);
      return true;
    }
    if (order_.size() == entries_) {
      places_.erase(order_.back());
      order_.pop_back();
    }
    order_.push_front(page);
    places_.emplace(page, order_.begin());
    return false;
  }

 private:
  std::size_t entries_;
  std::list<std::uint64_t> order_;
  std::unordered_map<std::uint64_t, std::list<std::uint64_t>::iterator> places_;
};

/// Scattered pages. `hot_percent` of the accesses go to a set of three quarters of the table, and the rest to
/// one a thousand times the table.
std::vector<PageKey> random_pages(std::uint64_t entries, std::uint64_t hot_percent) {
  std::vector<PageKey> pages(2'000'000);
  for (std::uint64_t step = 0; PageKey & page : pages) {
    const std::uint64_t dice = detail::mix(++step);
    const std::uint64_t choice =
        (dice >> 16U) % (dice % 100 < hot_percent ? entries * 3 / 4 : entries * 1000);
    page = PageKey(PageNumber(detail::mix(choice) >> 36U));
  }
  return pages;
}

struct Entrant {
  std::string name;
  std::function<std::uint64_t(const std::vector<PageKey>&)> count_misses;
  std::vector<double> rates{};
  std::uint64_t misses = 0;
};

template <ReplacementPolicy Replacement>
Entrant table_with(std::uint32_t entries, std::optional<std::uint32_t> ways = fully_associative) {
  return {fmt::format("{}{}", Replacement::name, ways ? fmt::format(", {} ways", *ways) : ""),
          [=](const std::vector<PageKey>& pages) {
            Table<std::monostate, Replacement> table({.entries = entries, .ways = ways});
            return static_cast<std::uint64_t>(
                std::ranges::count_if(pages, [&](PageKey page) { return !table.access(page); }));
          }};
}

Entrant list_and_map(std::uint32_t entries) {
  return {"list and map", [=](const std::vector<PageKey>& pages) {
            ListLru table(entries);
            return static_cast<std::uint64_t>(
                std::ranges::count_if(pages, [&](PageKey page) { return !table.access(page.bits()); }));
          }};
}

/// They take turns, so that a busy spell of the machine falls on all of them.
bool race(std::uint32_t entries, std::uint64_t hot_percent, std::size_t rounds) {
  const std::vector<PageKey> pages = random_pages(entries, hot_percent);
  std::vector<Entrant> entrants = {
      list_and_map(entries),          table_with<Lru>(entries),      table_with<Fifo>(entries),
      table_with<ClockHand>(entries), table_with<TreePlru>(entries), table_with<SeededRandom>(entries),
      table_with<Srrip>(entries),     table_with<Brrip>(entries),    table_with<Drrip>(entries, 8)};
  for (std::size_t round = 0; round < rounds; ++round) {
    for (Entrant& entrant : entrants) {
      const std::clock_t start = std::clock();
      entrant.misses = entrant.count_misses(pages);
      entrant.rates.push_back(static_cast<double>(pages.size()) / 1e6 * CLOCKS_PER_SEC /
                              static_cast<double>(std::clock() - start));
      std::ranges::sort(entrant.rates);
    }
  }
  fmt::print("{} entries, {:.1f}% misses under LRU\n", entries,
             100 * detail::ratio<std::uint64_t>(entrants[0].misses, pages.size()));
  for (const Entrant& entrant : entrants) {
    fmt::print("  {:<14}{:7.1f} M lookups per CPU second {:5.1f}x\n", entrant.name, entrant.rates[rounds / 2],
               entrant.rates[rounds / 2] / entrants[0].rates[rounds / 2]);
  }
  return entrants[0].misses == entrants[1].misses;
}

}  // namespace

/// With any argument it makes one round, to check that the two LRUs agree.
int main(int argc, char** /*argv*/) {
  for (const std::uint32_t entries : {32U, 512U}) {
    for (const std::uint64_t hot_percent : {99U, 10U}) {
      if (!race(entries, hot_percent, argc > 1 ? 1 : 9)) {
        fmt::print("The two LRU tables disagree.\n");
        return 1;
      }
    }
  }
}
