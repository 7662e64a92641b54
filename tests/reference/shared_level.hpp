// All that the stations share: the L2, its MSHRs, the range TLB, the L3, the walkers and the page table.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "addresses.hpp"
#include "commands.hpp"
#include "fates.hpp"
#include "forwarding.hpp"
#include "integers.hpp"
#include "lookups.hpp"
#include "mmu_types.hpp"
#include "occupancy.hpp"
#include "page_table.hpp"
#include "table.hpp"
#include "table_reader.hpp"
#include "third_level.hpp"
#include "tlb.hpp"
#include "walkers.hpp"

namespace reference {

class SharedLevel {
 public:
  explicit SharedLevel(const MmuSettings& settings)
      : settings_(settings),
        banks_(as_unsigned(settings.l2_banks)),
        l2_(settings,
            {settings.l2_entries, settings.l2_ways, settings.l2_policy, settings.l2_index, settings.seed}),
        ranges_(optional_table(settings.range_entries)),
        page_table_(settings),
        walkers_(settings) {
    if (settings.l3_entries > 0) {
      l3_.emplace(settings);
    }
    if (settings.forward_walkers > 0) {
      forwarding_.emplace(settings);
    }
  }

  void enter(const Miss& miss) { at(banks_, miss.page.number % length(banks_)).push_back(miss); }

  // Step 1.
  void end_reads(Int t) {
    for (const Walk& walk : walkers_.end_reads(t)) {
      if (const std::optional<Translation> found = page_table_.look_up(walk.page)) {
        walkers_.learn_offset(walk.page, spa_at(found->range, npa_of(walk.page)));
      }
      if (walk.lost) {
        ++events()["first pool lost"];
        continue;
      }
      if (forwarding_) {
        forwarding_->concede(walk.page);
      }
      finish(walk, t);
    }
  }

  // Between steps 1 and 2.
  void use_guesses(Int t) {
    for (Walk& walk : walkers_.running()) {
      if (walk.guess_cycle != t) {
        continue;
      }
      ++counts_.guesses;
      const std::optional<Translation> found = page_table_.look_up(walk.page);
      if (!found || spa_at(found->range, npa_of(walk.page)) != walk.guessed_frame) {
        ++counts_.wrong_guesses;
        walk.guessed_wrong = true;
      } else if (walk.lost) {
        ++events()["lost walk guessed"];
      } else {
        lookups_.answer(walk.page, page_alone(walk.page, walk.guessed_frame), walk.start, t);
      }
    }
  }

  // For step 2, in the order of their lookups.
  std::vector<Lookup> take_answers(Int t) { return lookups_.take_answers(t); }

  // Step 3.
  void start_walks(Int t) { walkers_.start_walks(t, page_table_, events()); }

  // After step 3.
  void forward_walks(Int t) {
    if (!forwarding_) {
      return;
    }
    for (Walk& walk : forwarding_->end_reads(t, events())) {
      walk.riders = walkers_.concede(walk.page);
      if (!walk.riders.empty()) {
        ++events()["second pool won for riders"];
      }
      finish(walk, t);
    }
    forwarding_->forward(walkers_.waiting(t), t);
    forwarding_->start_walks(t, page_table_, events());
  }

  // Just before step 4.
  void use_third_level(Int t) {
    if (!l3_) {
      return;
    }
    for (const ThirdLookup& miss : l3_->look_up(t)) {
      lookups_.set_l3_end(miss.page, miss.due);
      lookups_.set_outcome(miss.page, ride_or_walk(miss.page, miss.source, miss.due));
    }
    for (const ThirdLookup& hit : l3_->take_hits(t)) {
      ++events()["l3_hit"];
      lookups_.set_l3_end(hit.page, t);
      lookups_.set_outcome(hit.page, "l3_hit");
      free_mshr(hit.page, hit.found);
      lookups_.answer(hit.page, hit.found, t, t);
    }
  }

  // Step 4.
  void look_up(Int t) {
    bool a_bank_waits = false;
    for (std::deque<Miss>& bank : banks_) {
      for (Int port = 0; port < settings_.l2_ports && !bank.empty() && bank.front().ready <= t; ++port) {
        if (bank.front().origin == Origin::l2_prefetch) {
          prefetch(bank.front(), t);
        } else if (!serve(bank.front(), t)) {
          a_bank_waits = true;
          break;
        }
        bank.pop_front();
        if (a_bank_waits) {
          ++events()["passed a waiting bank"];
        }
      }
    }
  }

  void shoot_down(const Scope& scope) {
    for (const Key& key : l2_.shoot_down(scope)) {
      fates_.lose(key);
    }
    if (ranges_) {
      ranges_->shoot_down(scope);
    }
    if (l3_) {
      l3_->shoot_down(scope, events());
    }
    walkers_.shoot_down(scope);
    if (forwarding_) {
      forwarding_->shoot_down(scope);
    }
  }

  PageTable& page_table() { return page_table_; }

  Tally& events() { return counts_.events; }

  void count(Int t, Occupancies& occupancy) const {
    for (const std::deque<Miss>& bank : banks_) {
      occupancy.l2_queue.count(ready_by(t, bank, &Miss::ready));
    }
    occupancy.l2_mshrs.count(length(mshrs_));
    walkers_.count(t, occupancy);
  }

  [[nodiscard]] bool at_rest() const {
    return std::ranges::all_of(banks_, [](const auto& bank) { return bank.empty(); }) && mshrs_.empty() &&
           walkers_.at_rest() && (!forwarding_ || forwarding_->at_rest());
  }

  [[nodiscard]] MmuResult counts() const {
    MmuResult now = counts_;
    const WalkCounts first = walkers_.ended();
    const WalkCounts second = forwarding_ ? forwarding_->ended() : WalkCounts{};
    now.walks = first.walks + second.walks;
    now.reads = first.reads + second.reads + range_reads_;
    now.prefetches = fates_.counts();
    if (forwarding_) {
      now.counters = forwarding_->counters();
    }
    if (const Int collisions = first.collisions + second.collisions; collisions > 0) {
      now.counters["walker.collisions"] = collisions;
    }
    return now;
  }

 private:
  // The leaf read of the walk that answers a miss, in either pool.
  void finish(const Walk& walk, Int t) {
    lookups_.answer(walk.page, read_leaf(walk.page), walk.start, t,
                    walk.guessed_wrong ? settings_.speculation_penalty : 0);
    load_range(walk.page, t);
    for (const Key& rider : walk.riders) {
      lookups_.answer(rider, read_leaf(rider), walk.start, t);
    }
  }

  std::optional<Translation> read_leaf(const Key& page) {
    const std::optional<Translation> found = page_table_.look_up(page);
    if (found && l3_) {
      l3_->fill(page, *found);
    }
    free_mshr(page, found);
    return found;
  }

  void free_mshr(const Key& page, const std::optional<Translation>& found) {
    fates_.free_mshr(page, found ? std::optional(l2_.fill(page, *found)) : std::nullopt);
    std::erase(mshrs_, page);
  }

  void load_range(const Key& page, Int t) {
    const std::optional<Range> range = page_table_.range_of(page);
    if (ranges_ && range && range->bytes > power_of_two(page.shift) && !ranges_->search(page)) {
      ranges_->fill({{range->tenant, range->npa}, *range, t + settings_.read_latency});
      ++range_reads_;
    }
  }

  [[nodiscard]] std::optional<Entry> peek_range(const Key& page, Int t) const {
    const std::optional<Entry> entry = ranges_ ? ranges_->search(page) : std::nullopt;
    return entry && entry->ready <= t ? entry : std::nullopt;
  }

  [[nodiscard]] bool has_mshr(const Key& page) const {
    return std::ranges::find(mshrs_, page) != mshrs_.end();
  }

  // Returns the outcome, which is empty until an L3 has been asked.
  std::string open_mshr(const Miss& miss, Int t) {
    mshrs_.push_back(miss.page);
    if (l3_) {
      l3_->enter(miss.page, miss.source, t + settings_.l2_latency);
      return "";
    }
    return ride_or_walk(miss.page, miss.source, t + settings_.l2_latency);
  }

  // Returns the outcome.
  std::string ride_or_walk(const Key& page, Int source, Int ready) {
    if (walkers_.ride(page)) {
      ++counts_.merged_walks;
      return "l2_merge";
    }
    walkers_.queue(page, source, ready);
    return "walk";
  }

  void prefetch(const Miss& miss, Int t) {
    if (l2_.peek(miss.page) || peek_range(miss.page, t) || has_mshr(miss.page)) {
      fates_.count_redundant();
    } else if (length(mshrs_) == settings_.l2_mshrs) {
      fates_.count_dropped();
    } else {
      fates_.issue(miss.page, std::nullopt);
      open_mshr(miss, t);
    }
  }

  std::optional<Translation> try_tables(const Miss& miss, Int t) {
    if (const std::optional<Entry> entry = l2_.look_up(miss.page)) {
      if (miss.origin == Origin::request) {
        fates_.demand_hit(entry->key);
      }
      return Translation{entry->key.shift, entry->range};
    }
    if (const std::optional<Entry> entry = peek_range(miss.page, t)) {
      ranges_->look_up(entry->key);
      ++counts_.range_hits;
      const Translation found = page_table_.look_up(miss.page).value();
      fates_.note_fill(l2_.fill(miss.page, found));
      return found;
    }
    return std::nullopt;
  }

  // Returns false if the queue must wait.
  bool serve(const Miss& miss, Int t) {
    Lookup lookup{.miss = miss, .cycle = t, .l2_end = t + settings_.l2_latency, .found = try_tables(miss, t)};
    if (lookup.found) {
      lookup.outcome = "l2_hit";
      lookup.answer_cycle = lookup.l2_end;
    } else if (has_mshr(miss.page)) {
      lookup.outcome = "l2_merge";
    } else if (length(mshrs_) < settings_.l2_mshrs) {
      lookup.outcome = open_mshr(miss, t);
    } else {
      return false;
    }
    if (!lookup.found && miss.origin == Origin::request) {
      fates_.demand_miss(miss.page);
    }
    lookups_.add(lookup);
    return true;
  }

  MmuSettings settings_;
  std::vector<std::deque<Miss>> banks_;
  Tlb l2_;
  std::optional<Table> ranges_;
  std::vector<Key> mshrs_;
  Lookups lookups_;
  std::optional<ThirdLevel> l3_;
  PageTable page_table_;
  Walkers walkers_;
  std::optional<Forwarding> forwarding_;
  Fates fates_;
  MmuResult counts_;
  Int range_reads_ = 0;
};

}  // namespace reference
