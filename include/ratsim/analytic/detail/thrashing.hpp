#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "ratsim/analytic/detail/flow_control.hpp"

namespace ratsim::detail {

/// The steady state of an L1 with fewer entries than live pages. Sources take turns, so each page goes round:
/// it misses, gathers requests until its refill comes, and is evicted. docs/estimate.md derives the terms.
class Thrashing {
 public:
  Thrashing(const Load& load, const Pages& pages, const Misses& misses, const FlowControl& flow,
            const Config& config)
      : load_(&load),
        pages_(&pages),
        misses_(&misses),
        flow_(&flow),
        config_(&config),
        absent_(1 - misses.l1_entries / pages.live_at_station) {
    if (absent_ <= 0) {
      return;
    }
    const Nanos walk = misses.l2_overflow * misses.walk;
    idle_refill_ = misses.l1 + misses.l2 + walk;
    const Nanos for_l2 = pages.live * pages.stations_per_page * misses.lookup;
    const Nanos for_walks =
        pages.live * std::max(walk / config.walker.count, misses.l2_overflow * (misses.l2 + misses.walk) / config.l2.mshrs);
    refill_all_ = std::max(for_l2, for_walks);
    cause = for_walks > for_l2 || walk > misses.l1 + misses.l2 ? Resource::l2_capacity : Resource::l1_capacity;
    settle();
  }

  /// Between the plane's requests; zero if the L1 holds every live page.
  Nanos pace{};
  /// What a miss waits beyond a hit, and the mean of that over all requests.
  Nanos refill{};
  Nanos mean_refill{};
  Resource cause = Resource::l1_capacity;
  /// The visits to a page, one in each turn, that one refill serves.
  double visits = 0;

 private:
  struct State {
    Nanos refill;
    Nanos mean_refill;
    double visits;
  };

  /// Finds the shortest turn that every resource allows.
  void settle() {
    Nanos low = load_->streams * flow_->pace(misses_->l1);
    Nanos high = low;
    while (!state_at(high)) {
      low = std::exchange(high, 2 * high);
    }
    while (high - low > high * 1e-6) {
      const Nanos middle = (low + high) / 2;
      (state_at(middle) ? high : low) = middle;
    }
    const State state = *state_at(high);
    pace = high / load_->streams;
    refill = state.refill;
    mean_refill = state.mean_refill;
    visits = state.visits;
  }

  /// Nothing if a turn cannot be this short.
  [[nodiscard]] std::optional<State> state_at(Nanos turn) const {
    // Where the L2 or the walkers fall behind, misses queue until enough visits merge with them.
    const double needed = refill_all_ / turn;
    const double whole = std::ceil(needed);
    const double queued = needed > 1 ? std::min(absent_ * needed, std::max((whole - 1) * absent_, whole - 2)) : 0;
    const double turns = std::max(idle_refill_ / turn, queued);
    const double merged = std::ceil(turns);
    const double per_refill = turns == queued ? needed : turns < absent_ ? 1 : std::max(turns / absent_, merged + (turns / absent_ >= merged ? 1 : 0));
    const Nanos mean = (merged * (turns - (merged - 1) / 2) * turn - merged * misses_->l1) / per_refill;
    const State state{turns * turn - misses_->l1, std::max(Nanos{}, mean), per_refill};

    const double per_visit = load_->streams * pages_->planes_at_station / pages_->live_at_station;
    const double targets = config_->l1.mshr_targets;
    const double outstanding = pages_->live_at_station * std::min(turns, absent_);
    // A visit that does not fit into its MSHR stops the station until the refill comes.
    const bool fits = per_visit > targets ? outstanding <= 1 : merged * per_visit <= targets;
    if (!fits || outstanding > config_->l1.mshrs ||
        flow_->pace(misses_->l1 + state.mean_refill) * load_->streams > turn) {
      return std::nullopt;
    }
    return state;
  }

  const Load* load_;
  const Pages* pages_;
  const Misses* misses_;
  const FlowControl* flow_;
  const Config* config_;
  /// The fraction of the live pages that is not in the L1.
  double absent_;
  Nanos idle_refill_{};
  /// How long the L2 or the walkers need to refill every live page at every station.
  Nanos refill_all_{};
};

}  // namespace ratsim::detail
