// "One Link MMU" of docs/timing.md with docs/mechanisms.md, one cycle at a time. It shares no code with the
// engine that it checks.
#pragma once

#include <algorithm>
#include <variant>
#include <vector>

#include "commands.hpp"
#include "grants.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"
#include "shared_level.hpp"
#include "station.hpp"
#include "walkers.hpp"

namespace reference {

// A cycle, from 0, is begin_cycle(), then any commands, then end_cycle().
class Mmu {
 public:
  explicit Mmu(const MmuSettings& settings)
      : following_(settings.prefetch_policy == "leader_follower"),
        check_(settings.check),
        grants_(settings.grants),
        shared_(settings) {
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
    deliver_answers();
    shared_.start_walks(t_);
    shared_.look_up(t_);
    return take_done();
  }

  // Step 5.
  void end_cycle() {
    for (Station& station : stations_) {
      station.accept(t_, shared_, finishing_);
    }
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
      result.prefetches += station.prefetches();
    }
    for (Int shootdown = 0; shootdown < shootdowns_; ++shootdown) {
      result.shootdowns.push_back(complete_cycle(shootdown));
    }
    return result;
  }

  [[nodiscard]] WalkCounts ended_walks() const { return shared_.ended_walks(); }

 private:
  void deliver_answers() {
    const std::vector<Lookup> answers = shared_.take_answers(t_);
    for (const Lookup& lookup : answers) {
      at(stations_, lookup.miss.station).deliver(lookup, t_, finishing_);
    }
    for (const Lookup& lookup : answers) {
      if (following_ && lookup.found && lookup.outcome == "walk" && lookup.miss.origin == Origin::request) {
        for (Station& station : stations_) {
          station.follow(lookup.miss);
        }
      }
    }
  }

  std::vector<Done> take_done() {
    std::vector<Done> done;
    for (const Done& request : finishing_) {
      if (request.done == t_) {
        done.push_back(checked(request));
      }
    }
    std::erase_if(finishing_, [this](const Done& request) { return request.done == t_; });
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
  SharedLevel shared_;
  std::vector<Station> stations_;
  std::vector<Done> finishing_;  // their done cycle is known, but has not passed
  Int shootdowns_ = 0;
  Int t_ = 0;
};

// `requests` is in order of submission. It stops after step 4 of `last_cycle` or of the last request's done
// cycle, whichever is later, so commands from that cycle on are not carried out.
inline MmuResult replay(const MmuSettings& settings, const std::vector<Request>& requests,
                        const std::vector<Command>& commands = {}, Int last_cycle = 0) {
  Mmu mmu(settings);
  for (const Request& request : requests) {
    mmu.submit(request);
  }
  std::vector<Done> all = mmu.begin_cycle();
  for (Int t = 0; all.size() < requests.size() || t < last_cycle; ++t) {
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
