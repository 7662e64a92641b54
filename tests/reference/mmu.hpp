// "One Link MMU" of docs/timing.md with docs/mechanisms.md and docs/structures.md, one cycle at a time. It
// shares no code with the engine that it checks.
#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <variant>
#include <vector>

#include "commands.hpp"
#include "first_level.hpp"
#include "grants.hpp"
#include "integers.hpp"
#include "lookups.hpp"
#include "mmu_types.hpp"
#include "occupancy.hpp"
#include "shared_level.hpp"
#include "station.hpp"

namespace reference {

// A cycle, from 0, is begin_cycle(), then any commands, then end_cycle().
class Mmu {
 public:
  explicit Mmu(const MmuSettings& settings)
      : following_(settings.prefetch_policy == "leader_follower"),
        check_(settings.check),
        grants_(settings.grants),
        shared_by_(settings.l1_shared_by),
        shared_(settings),
        l1s_(as_unsigned(settings.stations / shared_by_), FirstLevel(settings)) {
    if (settings.stations % shared_by_ != 0) {
      throw std::invalid_argument("the stations of an L1 must divide all stations");
    }
    for (Int station = 0; station < settings.stations; ++station) {
      stations_.emplace_back(settings, station);
    }
  }

  void submit(const Request& request) { at(stations_, request.station).submit(request); }

  // Steps 1 to 4. Returns the requests that are done in this cycle, in order of acceptance. Step 5 cannot add
  // to them, since the L1 takes a cycle or more.
  std::vector<Done> begin_cycle() {
    shared_.end_reads(t_);
    shared_.use_guesses(t_);
    shared_.start_walks(t_);
    shared_.forward_walks(t_);
    shared_.use_third_level(t_);
    // Step 2 comes this late to include what those two make due at once. Nothing above can see an L1.
    deliver_answers();
    shared_.look_up(t_);
    return take_done();
  }

  // Step 5.
  void end_cycle() {
    for (Int first = 0; first < length(stations_); first += shared_by_) {
      FirstLevel& l1 = l1_of(first);
      try_shootdown(first, l1);
      for (Int number = first; number < first + shared_by_; ++number) {
        Station& station = at(stations_, number);
        station.accept(t_, l1, shared_);
        occupancy_.input_queue.count(station.queued(t_));
      }
      occupancy_.l1_mshrs.count(l1.open_mshrs());
    }
    shared_.count(t_, occupancy_);
    ++t_;
  }

  void carry_out(const command::Map& map) { shared_.page_table().map(map.range); }

  void carry_out(const command::Unmap& unmap) {
    shared_.page_table().unmap(unmap.tenant, unmap.npa, unmap.bytes);
    carry_out(command::ShootDown{{unmap.tenant, unmap.npa, unmap.bytes}});
  }

  void carry_out(const command::Remap& remap) {
    carry_out(command::Unmap{remap.range.tenant, remap.range.npa, remap.range.bytes});
    carry_out(command::Map{remap.range});
  }

  void carry_out(const command::ShootDown& shootdown) {
    ++shootdowns_;
    shared_.shoot_down(shootdown.scope);
    for (Station& station : stations_) {
      station.submit(shootdown.scope, t_);
    }
  }

  void carry_out(const command::Grant& grant) { grants_.push_back(grant); }

  void carry_out(const command::Guide& guide) {
    at(stations_, guide.station).prefetcher().guide(guide.streams);
  }

  // The station's first touches since the last call.
  std::vector<Stream> take_profile(Int station) { return at(stations_, station).prefetcher().take_profile(); }

  // All of a result but `done`.
  [[nodiscard]] MmuResult counts() const {
    MmuResult result = shared_.counts();
    for (const Station& station : stations_) {
      result.prefetches.dropped += station.dropped_prefetches();
    }
    for (const FirstLevel& l1 : l1s_) {
      result.prefetches += l1.prefetches();
    }
    result.occupancy = occupancy_;
    for (Int shootdown = 0; shootdown < shootdowns_; ++shootdown) {
      result.shootdowns.push_back(complete_cycle(shootdown));
    }
    return result;
  }

  // Whether every queue, MSHR and walker is empty.
  [[nodiscard]] bool at_rest() const {
    return shared_.at_rest() && std::ranges::all_of(stations_, &Station::at_rest) &&
           std::ranges::all_of(l1s_, [](const FirstLevel& l1) { return l1.open_mshrs() == 0; });
  }

 private:
  FirstLevel& l1_of(Int station) { return at(l1s_, station / shared_by_); }

  void deliver_answers() {
    const std::vector<Lookup> answers = shared_.take_answers(t_);
    for (const Lookup& lookup : answers) {
      deliver(lookup);
    }
    for (const Lookup& lookup : answers) {
      if (following_ && lookup.found && lookup.outcome == "walk" && lookup.miss.origin == Origin::request) {
        for (Int station = 0; station < length(stations_); ++station) {
          at(stations_, station).follow(lookup.miss, l1_of(station));
        }
      }
    }
  }

  void deliver(const Lookup& lookup) {
    FirstLevel& l1 = l1_of(lookup.miss.station);
    const Targets targets = l1.free_mshr(lookup.miss.page, lookup.found);
    for (Int k = 0; k < length(targets); ++k) {
      if (const std::optional<Accepted>& target = at(targets, k)) {
        at(stations_, target->request.station).answer(*target, k, lookup, t_);
      }
    }
    if (lookup.outcome == "l2_hit" && lookup.miss.origin == Origin::request) {
      for (Int leader = 0; leader < length(stations_); ++leader) {
        l1.fates().move_trust({lookup.miss.station, leader}, +1);
      }
    }
  }

  // The stations of one L1, from `first`, accept it together or not at all.
  void try_shootdown(Int first, FirstLevel& l1) {
    std::optional<Scope> scope;
    for (Int station = first; station < first + shared_by_; ++station) {
      scope = at(stations_, station).ready_shootdown(t_);
      if (!scope || l1.open_mshrs() > 0) {
        return;
      }
    }
    l1.shoot_down(*scope);
    for (Int station = first; station < first + shared_by_; ++station) {
      at(stations_, station).accept_shootdown(t_);
    }
    if (shared_by_ > 1) {
      ++shared_.events()["shared L1 shot down"];
    }
  }

  std::vector<Done> take_done() {
    std::vector<Done> done;
    for (Station& station : stations_) {
      station.release(t_, done, shared_.events());
    }
    for (Done& request : done) {
      request = checked(request);
    }
    std::ranges::sort(done, {}, &Done::accept);
    return done;
  }

  [[nodiscard]] Done checked(Done done) const {
    if (check_ && !allowed(grants_, done.request)) {
      done.denied = true;
      done.spa.reset();
    }
    return done;
  }

  [[nodiscard]] Int complete_cycle(Int shootdown) const {
    Int last = 0;
    for (const Station& station : stations_) {
      if (shootdown >= length(station.free_again())) {
        return -1;
      }
      last = std::max(last, at(station.free_again(), shootdown));
    }
    return last;
  }

  bool following_;
  bool check_;
  std::vector<Grant> grants_;
  Int shared_by_;
  SharedLevel shared_;
  std::vector<FirstLevel> l1s_;
  std::vector<Station> stations_;
  Occupancies occupancy_;
  Int shootdowns_ = 0;
  Int t_ = 0;
};

// `requests` is in order of submission. It stops after step 4 of the first cycle from `last_cycle` in which
// every request is done and all has come to rest, so commands from that cycle on are not carried out.
inline MmuResult replay(const MmuSettings& settings, const std::vector<Request>& requests,
                        const std::vector<Command>& commands = {}, Int last_cycle = 0) {
  Mmu mmu(settings);
  for (const Request& request : requests) {
    mmu.submit(request);
  }
  std::vector<Done> all = mmu.begin_cycle();
  for (Int t = 0; all.size() < requests.size() || t < last_cycle || !mmu.at_rest(); ++t) {
    for (const Command& next : commands) {
      if (next.cycle == t) {
        std::visit([&mmu](const auto& action) { mmu.carry_out(action); }, next.action);
      }
    }
    mmu.end_cycle();
    const std::vector<Done> done = mmu.begin_cycle();
    all.insert(all.end(), done.begin(), done.end());
  }
  std::ranges::sort(all, {}, [](const Done& done) { return done.request.id; });
  MmuResult result = mmu.counts();
  result.done = all;
  return result;
}

}  // namespace reference
