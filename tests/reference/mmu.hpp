// "One Link MMU" of docs/timing.md, one cycle at a time. It shares no code with the engine that it checks.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "integers.hpp"
#include "mmu_types.hpp"
#include "table.hpp"
#include "walkers.hpp"

namespace reference {

class Mmu {
 public:
  explicit Mmu(const MmuSettings& settings)
      : settings_(settings),
        l2_(settings.l2_entries, settings.l2_ways, settings.l2_policy),
        walkers_(settings) {
    for (Int station = 0; station < settings.stations; ++station) {
      stations_.push_back({Table(settings.l1_entries, settings.l1_ways, settings.l1_policy)});
    }
  }

  void submit(const Request& request) {
    std::deque<Request>& input = at(stations_, request.station).input;
    input.insert(std::ranges::upper_bound(input, request.arrival, {}, &Request::arrival), request);
  }

  // Runs the next cycle, from 0. Returns the requests that are done in it, in order of acceptance.
  std::vector<Done> step() {
    end_reads();
    deliver_answers();
    walkers_.start_walks(t_);
    look_up_l2();
    for (Station& station : stations_) {
      accept(station);
    }
    std::vector<Done> done = take_done();
    ++t_;
    return done;
  }

  [[nodiscard]] Int walks() const { return walkers_.walks(); }
  [[nodiscard]] Int reads() const { return walkers_.reads(); }

 private:
  struct Accepted {
    Request request;
    Int cycle;
  };

  struct L1Mshr {
    Key page;
    std::vector<Accepted> requests;
  };

  struct Station {
    Table l1;
    std::deque<Request> input{};  // by arrival, then by submission
    std::vector<L1Mshr> mshrs{};
  };

  struct Miss {
    Int station;
    Key page;
    Int ready;
  };

  struct Lookup {
    Miss miss;
    Int cycle;
    std::string outcome{};
    std::optional<Int> answer_cycle{};  // unknown until the walk ends
    std::optional<Int> frame{};
    Int walk_start = 0;  // these two stay 0 for a hit
    Int leaf_read = 0;
  };

  void end_reads() {
    for (const FinishedWalk& walk : walkers_.end_reads(t_)) {
      if (walk.frame) {
        l2_.fill(walk.page, *walk.frame);
      }
      std::erase(l2_mshrs_, walk.page);
      for (Lookup& lookup : lookups_) {
        if (lookup.miss.page == walk.page && !lookup.answer_cycle) {
          lookup.answer_cycle = std::max(t_, lookup.cycle + settings_.l2_latency);
          lookup.frame = walk.frame;
          lookup.walk_start = walk.start;
          lookup.leaf_read = t_;
        }
      }
    }
  }

  void deliver_answers() {
    for (const Lookup& lookup : lookups_) {
      if (lookup.answer_cycle == t_) {
        deliver(lookup);
      }
    }
    std::erase_if(lookups_, [this](const Lookup& lookup) { return lookup.answer_cycle == t_; });
  }

  void deliver(const Lookup& lookup) {
    Station& station = at(stations_, lookup.miss.station);
    if (lookup.frame) {
      station.l1.fill(lookup.miss.page, *lookup.frame);
    }
    const auto mshr = std::ranges::find(station.mshrs, lookup.miss.page, &L1Mshr::page);
    for (Int k = 0; k < length(mshr->requests); ++k) {
      const auto& [request, accept] = at(mshr->requests, k);
      const Int l1_end = accept + settings_.l1_latency;
      const Int done = std::max(t_ + k, l1_end);
      finishing_.push_back(
          {.request = request,
           .outcome = k == 0 ? lookup.outcome : "l1_merge",
           .waited_for = lookup.outcome,
           .accept = accept,
           .done = done,
           .spa = spa_of(request, lookup.frame),
           .parts = cut(request.arrival, {accept, l1_end, lookup.cycle, lookup.cycle + settings_.l2_latency,
                                          lookup.walk_start, lookup.leaf_read, done})});
    }
    station.mshrs.erase(mshr);
  }

  void look_up_l2() {
    for (Int port = 0; port < settings_.l2_ports && !misses_.empty() && misses_.front().ready <= t_; ++port) {
      const Key page = misses_.front().page;
      Lookup lookup{.miss = misses_.front(), .cycle = t_, .frame = l2_.look_up(page)};
      if (lookup.frame) {
        lookup.outcome = "l2_hit";
        lookup.answer_cycle = t_ + settings_.l2_latency;
      } else if (std::ranges::find(l2_mshrs_, page) != l2_mshrs_.end()) {
        lookup.outcome = "l2_merge";
      } else if (length(l2_mshrs_) < settings_.l2_mshrs) {
        lookup.outcome = "walk";
        l2_mshrs_.push_back(page);
        walkers_.queue(page, t_ + settings_.l2_latency);
      } else {
        return;
      }
      lookups_.push_back(lookup);
      misses_.pop_front();
    }
  }

  void accept(Station& station) {
    if (station.input.empty() || station.input.front().arrival > t_) {
      return;
    }
    const Request request = station.input.front();
    const Key page{request.tenant, request.npa >> settings_.page_shift};
    const Int l1_end = t_ + settings_.l1_latency;
    const auto mshr = std::ranges::find(station.mshrs, page, &L1Mshr::page);
    if (const std::optional<Int> frame = station.l1.look_up(page)) {
      finishing_.push_back({.request = request,
                            .outcome = "l1_hit",
                            .waited_for = "l1_hit",
                            .accept = t_,
                            .done = l1_end,
                            .spa = spa_of(request, frame),
                            .parts = {t_ - request.arrival, settings_.l1_latency, 0, 0, 0, 0, 0}});
    } else if (mshr != station.mshrs.end() && length(mshr->requests) < settings_.l1_targets) {
      mshr->requests.push_back({request, t_});
    } else if (mshr == station.mshrs.end() && length(station.mshrs) < settings_.l1_mshrs) {
      station.mshrs.push_back({page, {{request, t_}}});
      misses_.push_back({request.station, page, l1_end});
    } else {
      return;
    }
    station.input.pop_front();
  }

  std::vector<Done> take_done() {
    std::vector<Done> done;
    for (const Done& request : finishing_) {
      if (request.done == t_) {
        done.push_back(request);
      }
    }
    std::erase_if(finishing_, [this](const Done& request) { return request.done == t_; });
    std::ranges::sort(done, {}, &Done::accept);
    return done;
  }

  [[nodiscard]] std::optional<Int> spa_of(const Request& request, std::optional<Int> frame) const {
    if (!frame) {
      return std::nullopt;
    }
    return *frame + request.npa % (Int{1} << settings_.page_shift);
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
  std::vector<Station> stations_;
  std::deque<Miss> misses_;
  Table l2_;
  std::vector<Key> l2_mshrs_;
  std::vector<Lookup> lookups_;  // not yet answered, in the order in which they were made
  Walkers walkers_;
  std::vector<Done> finishing_;  // their done cycle is known, but has not passed
  Int t_ = 0;
};

// `requests` is in order of submission.
inline MmuResult replay(const MmuSettings& settings, const std::vector<Request>& requests) {
  Mmu mmu(settings);
  for (const Request& request : requests) {
    mmu.submit(request);
  }
  std::vector<Done> all;
  while (all.size() < requests.size()) {
    for (const Done& done : mmu.step()) {
      all.push_back(done);
    }
  }
  std::ranges::sort(all, {}, [](const Done& done) { return done.request.id; });
  return {all, mmu.walks(), mmu.reads()};
}

}  // namespace reference
