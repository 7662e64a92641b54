// One station: its input queue, L1 and MSHRs. Steps 2 and 5 of a cycle.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <vector>

#include "addresses.hpp"
#include "commands.hpp"
#include "fates.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"
#include "prefetcher.hpp"
#include "shared_level.hpp"
#include "table.hpp"
#include "tlb.hpp"

namespace reference {

class Station {
 public:
  Station(const MmuSettings& settings, Int number)
      : settings_(settings),
        number_(number),
        latency_(settings.l1_latency + (settings.check ? settings.check_latency : 0)),
        l1_(settings,
            {settings.l1_entries, settings.l1_ways, settings.l1_policy, settings.l1_index, settings.seed}),
        prefetcher_(settings) {}

  void submit(const Request& request) { join({.arrival = request.arrival, .request = request}); }
  void submit(const Scope& shootdown, Int t) { join({.arrival = t, .shootdown = shootdown}); }

  // Step 2. The MSHR's requests go to `finishing`.
  void deliver(const Lookup& lookup, Int t, std::vector<Done>& finishing) {
    const Key& page = lookup.miss.page;
    fates_.free_mshr(page, lookup.found ? std::optional(l1_.fill(page, *lookup.found)) : std::nullopt);
    const auto mshr = std::ranges::find(mshrs_, page, &Mshr::page);
    for (Int k = 0; k < length(mshr->targets); ++k) {
      if (const std::optional<Accepted>& target = at(mshr->targets, k)) {
        finish(answered(*target, k, lookup, t), finishing);
      }
    }
    mshrs_.erase(mshr);
    if (lookup.outcome == "l2_hit" && lookup.miss.origin == Origin::request) {
      for (Int leader = 0; leader < settings_.stations; ++leader) {
        fates_.move_trust(leader, +1);
      }
    }
  }

  void follow(const Miss& miss) {
    if (miss.station != number_ && fates_.trust(miss.station) >= 2) {
      prefetcher_.queue({{miss.page.tenant, miss.source, miss.page.number}, miss.station});
    }
  }

  // Step 5. A hit goes to `finishing`.
  void accept(Int t, SharedLevel& shared, std::vector<Done>& finishing) {
    if (!free_again_.empty() && t < free_again_.back()) {
      return;
    }
    const bool arrived = !input_.empty() && input_.front().arrival <= t;
    if (arrived && input_.front().shootdown) {
      accept_shootdown(t);
    } else if (arrived && accept_request(input_.front().request, t, shared, finishing)) {
      input_.pop_front();
    } else if (const std::optional<Prefetch> prefetch = prefetcher_.take()) {
      start_prefetch(*prefetch, t, shared);
    }
  }

  Prefetcher& prefetcher() { return prefetcher_; }

  // The cycle in which the station is free again, for each shootdown that it has accepted.
  [[nodiscard]] const std::vector<Int>& free_again() const { return free_again_; }

  [[nodiscard]] PrefetchCounts prefetches() const {
    PrefetchCounts counts = fates_.counts();
    counts.dropped += prefetcher_.dropped();
    return counts;
  }

 private:
  struct Input {
    Int arrival;
    Request request{};
    std::optional<Scope> shootdown{};  // in place of the request
  };

  struct Accepted {
    Request request;
    Int cycle;
  };

  struct Mshr {
    Key page;
    std::vector<std::optional<Accepted>> targets;  // a prefetch is an empty one
  };

  void join(const Input& input) {
    input_.insert(std::ranges::upper_bound(input_, input.arrival, {}, &Input::arrival), input);
  }

  void finish(const Done& done, std::vector<Done>& finishing) {
    last_done_ = std::max(last_done_, done.done);
    finishing.push_back(done);
  }

  void accept_shootdown(Int t) {
    if (!mshrs_.empty() || last_done_ > t) {
      return;
    }
    for (const Key& key : l1_.shoot_down(*input_.front().shootdown)) {
      fates_.lose(key);
    }
    free_again_.push_back(t + std::max<Int>(1, settings_.shootdown_latency));
    input_.pop_front();
  }

  // Returns false if it must wait.
  bool accept_request(const Request& request, Int t, SharedLevel& shared, std::vector<Done>& finishing) {
    const Key page = page_key(settings_, request.tenant, request.npa >> settings_.page_shift, request.source);
    const auto mshr = std::ranges::find(mshrs_, page, &Mshr::page);
    bool first_touch = true;
    if (const std::optional<Entry> entry = l1_.look_up(page)) {
      finish({.request = request,
              .outcome = "l1_hit",
              .waited_for = "l1_hit",
              .accept = t,
              .done = t + latency_,
              .spa = spa_at(entry->range, request.npa),
              .parts = {t - request.arrival, latency_, 0, 0, 0, 0, 0}},
             finishing);
      first_touch = fates_.demand_hit(entry->key);
    } else if (mshr != mshrs_.end() && length(mshr->targets) < settings_.l1_targets) {
      mshr->targets.emplace_back(Accepted{request, t});
      first_touch = fates_.demand_miss(page);
    } else if (mshr == mshrs_.end() && length(mshrs_) < settings_.l1_mshrs) {
      mshrs_.push_back({page, {Accepted{request, t}}});
      shared.enter({number_, page, request.source, Origin::request, t + latency_});
      fates_.demand_miss(page);
    } else {
      return false;
    }
    if (first_touch) {
      prefetcher_.first_touch({request.tenant, request.source, page.number});
    }
    return true;
  }

  void start_prefetch(const Prefetch& prefetch, Int t, SharedLevel& shared) {
    const auto [tenant, source, number] = prefetch.wanted;
    const Key page = page_key(settings_, tenant, number, source);
    if (l1_.peek(page) || std::ranges::find(mshrs_, page, &Mshr::page) != mshrs_.end()) {
      fates_.count_redundant();
    } else if (!prefetch.leader && settings_.prefetch_level == "l2") {
      shared.enter({number_, page, source, Origin::l2_prefetch, t + latency_});
    } else if (length(mshrs_) == settings_.l1_mshrs) {
      fates_.count_dropped();
    } else {
      fates_.issue(page, prefetch.leader);
      mshrs_.push_back({page, {std::nullopt}});
      shared.enter({number_, page, source, Origin::l1_prefetch, t + latency_});
    }
  }

  [[nodiscard]] Done answered(const Accepted& target, Int k, const Lookup& lookup, Int t) const {
    const auto& [request, cycle] = target;
    const Int l1_end = cycle + latency_;
    const Int done = std::max(t + k, l1_end);
    return {.request = request,
            .outcome = k == 0 ? lookup.outcome : "l1_merge",
            .waited_for = lookup.outcome,
            .accept = cycle,
            .done = done,
            .spa = lookup.found ? std::optional(spa_at(lookup.found->range, request.npa)) : std::nullopt,
            .parts = cut(request.arrival, {cycle, l1_end, lookup.cycle, lookup.cycle + settings_.l2_latency,
                                           lookup.walk_start, lookup.leaf_read, done})};
  }

  // The lengths between moments, each counted as no earlier than the one before.
  static std::array<Int, 7> cut(Int arrival, const std::array<Int, 7>& moments) {
    std::array<Int, 7> parts{};
    Int previous = arrival;
    for (Int part = 0; part < length(parts); ++part) {
      const Int moment = std::max(previous, at(moments, part));
      at(parts, part) = moment - previous;
      previous = moment;
    }
    return parts;
  }

  MmuSettings settings_;
  Int number_;
  Int latency_;              // of the L1 and the check
  std::deque<Input> input_;  // by arrival, then by submission
  Tlb l1_;
  std::vector<Mshr> mshrs_;
  Prefetcher prefetcher_;
  Fates fates_;
  Int last_done_ = 0;
  std::vector<Int> free_again_;
};

}  // namespace reference
