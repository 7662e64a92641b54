// The L2's lookups, from when they are made until their answers arrive.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "addresses.hpp"
#include "integers.hpp"

namespace reference {

enum class Origin { request, l1_prefetch, l2_prefetch };

struct Miss {
  Int station;
  Key page;
  Int source;
  Origin origin;
  Int ready;
};

struct Lookup {
  Miss miss;
  Int cycle;
  Int l2_end;  // of that part of a latency
  std::string outcome{};
  std::optional<Int> answer_cycle{};  // unknown while an L2 MSHR holds it
  std::optional<Translation> found{};
  Int walk_start = 0;  // these two stay 0 for a hit
  Int leaf_read = 0;
};

class Lookups {
 public:
  void add(const Lookup& lookup) { lookups_.push_back(lookup); }

  // For the lookup that opened the page's MSHR. If a prefetch to the L2 did, there is none.
  void set_outcome(const Key& page, const std::string& outcome) {
    for (Lookup& lookup : lookups_) {
      if (lookup.miss.page == page && lookup.outcome.empty()) {
        lookup.outcome = outcome;
      }
    }
  }

  // When the L3's lookup for the page's MSHR ends. It also holds for the lookups that join later.
  void set_l3_end(const Key& page, Int cycle) {
    std::erase_if(l3_ends_, [&](const auto& end) { return end.first == page; });
    l3_ends_.emplace_back(page, cycle);
  }

  // All that the page's MSHR holds.
  void answer(const Key& page, const std::optional<Translation>& found, Int walk_start, Int t,
              Int penalty = 0) {
    const auto l3 = std::ranges::find(l3_ends_, page, &std::pair<Key, Int>::first);
    const Int l3_end = l3 == l3_ends_.end() ? 0 : std::min(l3->second, t);
    for (Lookup& lookup : lookups_) {
      if (lookup.miss.page == page && !lookup.answer_cycle) {
        lookup.answer_cycle = std::max(t, lookup.l2_end) + penalty;
        lookup.l2_end = std::max(lookup.l2_end, l3_end);
        lookup.found = found;
        lookup.walk_start = walk_start;
        lookup.leaf_read = t;
      }
    }
  }

  // In the order in which they were made.
  std::vector<Lookup> take_answers(Int t) {
    std::vector<Lookup> answers;
    for (const Lookup& lookup : lookups_) {
      if (lookup.answer_cycle == t) {
        answers.push_back(lookup);
      }
    }
    if (!answers.empty()) {
      std::erase_if(lookups_, [t](const Lookup& lookup) { return lookup.answer_cycle == t; });
    }
    return answers;
  }

 private:
  std::vector<Lookup> lookups_;
  std::vector<std::pair<Key, Int>> l3_ends_;  // each page's latest
};

}  // namespace reference
