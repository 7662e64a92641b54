// One station: its input queue, its prefetcher and its use of an L1. Steps 2 and 5 of a cycle.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <vector>

#include "addresses.hpp"
#include "commands.hpp"
#include "fates.hpp"
#include "first_level.hpp"
#include "integers.hpp"
#include "lookups.hpp"
#include "mmu_types.hpp"
#include "occupancy.hpp"
#include "ordering.hpp"
#include "prefetcher.hpp"
#include "shared_level.hpp"
#include "table.hpp"

namespace reference {

class Station {
 public:
  Station(const MmuSettings& settings, Int number)
      : settings_(settings),
        number_(number),
        latency_(settings.l1_latency + (settings.check ? settings.check_latency : 0)),
        prefetcher_(settings),
        ordering_(settings) {}

  void submit(const Request& request) { join({.arrival = request.arrival, .request = request}); }
  void submit(const Scope& shootdown, Int t) {
    join({.arrival = t, .shootdown = shootdown});
    ++shootdowns_;
  }

  // Step 2, for one of this station's requests that is the `k`-th of its MSHR.
  void answer(const Accepted& target, Int k, const Lookup& lookup, Int t) {
    ordering_.translate(answered(target, k, lookup, t));
  }

  void follow(const Miss& miss, FirstLevel& l1) {
    if (miss.station != number_ && l1.fates().trust({number_, miss.station}) >= 2) {
      prefetcher_.queue({{miss.page.tenant, miss.source, miss.page.number}, miss.station});
    }
  }

  void release(Int t, std::vector<Done>& done, Tally& events) { ordering_.release(t, done, events); }

  // The shootdown that this station alone could accept in step 5, if its L1 had no MSHR open.
  [[nodiscard]] std::optional<Scope> ready_shootdown(Int t) const {
    return has_arrival(t) && !held(t) && ordering_.empty() ? input_.front().shootdown : std::nullopt;
  }

  void accept_shootdown(Int t) {
    free_again_.push_back(t + std::max<Int>(1, settings_.shootdown_latency));
    input_.pop_front();
  }

  // Step 5, but for shootdowns.
  void accept(Int t, FirstLevel& l1, SharedLevel& shared) {
    const bool arrived = has_arrival(t);
    if (held(t) || (arrived && input_.front().shootdown)) {
      return;
    }
    if (arrived && accept_request(input_.front().request, t, l1, shared)) {
      input_.pop_front();
    } else if (const std::optional<Prefetch> prefetch = prefetcher_.take()) {
      start_prefetch(*prefetch, t, l1, shared);
    }
  }

  Prefetcher& prefetcher() { return prefetcher_; }

  // The cycle in which the station is free again, for each shootdown that it has accepted.
  [[nodiscard]] const std::vector<Int>& free_again() const { return free_again_; }

  [[nodiscard]] Int dropped_prefetches() const { return prefetcher_.dropped(); }

  // The requests that have arrived. A command is not counted.
  [[nodiscard]] Int queued(Int t) const {
    return ready_by(t, input_, &Input::arrival) - (shootdowns_ - length(free_again_));
  }

  [[nodiscard]] bool at_rest() const { return input_.empty() && prefetcher_.empty(); }

 private:
  struct Input {
    Int arrival;
    Request request{};
    std::optional<Scope> shootdown{};  // in place of the request
  };

  void join(const Input& input) {
    input_.insert(std::ranges::upper_bound(input_, input.arrival, {}, &Input::arrival), input);
  }

  [[nodiscard]] bool has_arrival(Int t) const { return !input_.empty() && input_.front().arrival <= t; }
  [[nodiscard]] bool held(Int t) const { return !free_again_.empty() && t < free_again_.back(); }

  // Returns false if it must wait.
  bool accept_request(const Request& request, Int t, FirstLevel& l1, SharedLevel& shared) {
    const Key page = page_key(settings_, request.tenant, request.npa >> settings_.page_shift, request.source);
    Targets* const targets = l1.targets_of(page);
    bool first_touch = true;
    if (const std::optional<Entry> entry = l1.tlb().look_up(page)) {
      ordering_.accept(request);
      ordering_.translate({.request = request,
                           .outcome = "l1_hit",
                           .waited_for = "l1_hit",
                           .accept = t,
                           .done = t + latency_,
                           .spa = spa_at(entry->range, request.npa),
                           .parts = {t - request.arrival, latency_, 0, 0, 0, 0, 0}});
      first_touch = l1.fates().demand_hit(entry->key);
    } else if (targets != nullptr && length(*targets) < settings_.l1_targets) {
      if (targets->front() && targets->front()->request.station != number_) {
        ++shared.events()["joined another station's MSHR"];
      }
      ordering_.accept(request);
      targets->emplace_back(Accepted{request, t});
      first_touch = l1.fates().demand_miss(page);
    } else if (targets == nullptr && l1.has_free_mshr()) {
      ordering_.accept(request);
      l1.open_mshr(page, Accepted{request, t});
      shared.enter({number_, page, request.source, Origin::request, t + latency_});
      l1.fates().demand_miss(page);
    } else {
      return false;
    }
    if (first_touch) {
      prefetcher_.first_touch({request.tenant, request.source, page.number});
    }
    return true;
  }

  void start_prefetch(const Prefetch& prefetch, Int t, FirstLevel& l1, SharedLevel& shared) {
    const auto [tenant, source, number] = prefetch.wanted;
    const Key page = page_key(settings_, tenant, number, source);
    if (l1.tlb().peek(page) || l1.targets_of(page) != nullptr) {
      l1.fates().count_redundant();
    } else if (!prefetch.leader && settings_.prefetch_level == "l2") {
      shared.enter({number_, page, source, Origin::l2_prefetch, t + latency_});
    } else if (!l1.has_free_mshr()) {
      l1.fates().count_dropped();
    } else {
      l1.fates().issue(page,
                       prefetch.leader ? std::optional(Following{number_, *prefetch.leader}) : std::nullopt);
      l1.open_mshr(page, std::nullopt);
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
            .parts = cut(request.arrival, {cycle, l1_end, lookup.cycle, lookup.l2_end, lookup.walk_start,
                                           lookup.leaf_read, done})};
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
  Prefetcher prefetcher_;
  Ordering ordering_;
  Int shootdowns_ = 0;  // that have joined the input queue
  std::vector<Int> free_again_;
};

}  // namespace reference
