#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "ratsim/analytic/detail/inflow.hpp"

namespace ratsim::detail::analytic {

/// The steady state of an L1 with fewer entries than live pages. Sources take turns, so each page goes round:
/// it misses, gathers requests until its refill comes, and is evicted. docs/estimate.md derives the terms.
struct Thrashing {
  /// Between the plane's requests.
  Nanos pace{};
  /// What a miss waits beyond a hit, and the mean wait over all requests.
  Nanos refill{};
  Nanos mean_refill{};
  /// The L2's or the walkers' time for a refill of every page, as far as a run or a page that ends leaves it
  /// unused.
  Nanos unused{};
  Resource cause = Resource::l1_capacity;
};

/// The turns that one refill serves, if it takes `turns` to come and `absent` of the pages are not in the L1.
[[nodiscard]] inline double turns_served(double turns, double absent) {
  if (turns < absent) {
    return 1;
  }
  // The requests of the turns that it is under way merge. The next one hits if the page stays long enough.
  const double merged = std::ceil(turns);
  return std::max(turns / absent, turns / absent >= merged ? merged + 1 : merged);
}

/// The inverse: the shortest refill, in turns, that serves `needed`. A station stops for one that takes more
/// than `most`.
[[nodiscard]] inline double turns_to_serve(double needed, double absent, double most) {
  const double merged = std::ceil(needed) - 1;
  const double turns =
      std::min(absent * needed, std::max(merged * absent, std::nextafter(merged - 1, merged)));
  // A page goes round in whole turns, which adds half a turn on average.
  return most >= 1 && needed <= most / absent + 0.5 ? std::min(turns, most) : turns;
}

/// How many MSHRs a station needs before requests begin to hit or merge.
enum class MshrDemand : std::uint8_t {
  /// One for every absent page, to leave the state in which all requests miss.
  peak,
  /// Fewer, to stay out of that state.
  mean,
};

/// The state in which all sources take one `turn`. Nothing if some resource does not allow so short a turn.
[[nodiscard]] inline std::optional<Thrashing> thrashing_at(Nanos turn, MshrDemand demand, const Inflow& in) {
  const Config& config = *in.config;
  const Misses& m = in.misses;
  const Pages& pages = in.pages;
  const double absent = 1 - m.l1_entries / pages.live_at_station;
  const Nanos walk = m.l2_overflow * m.walk;
  const Nanos for_l2 = pages.live * pages.stations_per_page * m.lookup;
  const Nanos for_walks =
      pages.live * std::max(walk / config.walker.count, m.l2_overflow * (m.l2 + m.walk) / config.l2.mshrs);
  const Nanos refill_all = std::max(for_l2, for_walks);
  // The turns whose requests one MSHR can hold.
  const double room =
      floor_of(config.l1.mshr_targets * pages.live_at_station / (in.load.streams * pages.planes_at_station));

  // Where the L2 or the walkers fall behind, misses queue until a refill serves as many turns as they need.
  const double needed = refill_all / turn;
  const double queued = needed > 1 ? turns_to_serve(needed, absent, room) : 0;
  const double idle = (m.l1 + m.l2 + walk) / turn;
  const double turns = std::max(idle, queued);
  const double served = std::max(needed, queued > idle ? 1 : turns_served(idle, absent));
  const double merged = std::ceil(turns);
  const Nanos mean = std::max(Nanos{}, merged * ((turns - (merged - 1) / 2) * turn - m.l1) / served);

  const double outstanding =
      pages.live_at_station * (demand == MshrDemand::peak ? std::min(turns, absent) : turns / served);
  // If one turn's requests to a page overfill its MSHR, the station stops at every miss.
  const bool fits = room < 1 ? pages.live_at_station * turns / served <= 1 : merged <= room;
  if (!fits || outstanding > config.l1.mshrs || needed * in.load.streams > pages.period ||
      in.flow.pace(m.l1 + mean) * in.load.streams > turn) {
    return std::nullopt;
  }
  return Thrashing{
      .pace = turn / in.load.streams,
      .refill = turns * turn - m.l1,
      .mean_refill = mean,
      .unused = queued > idle ? refill_all * (served - 1) / (2 * served) : Nanos{},
      .cause = for_walks > for_l2 || walk > m.l1 + m.l2 ? Resource::l2_capacity : Resource::l1_capacity};
}

/// The state with the shortest turn, by bisection.
[[nodiscard]] inline Thrashing fastest_thrashing(MshrDemand demand, const Inflow& in) {
  Nanos low = in.load.streams * in.flow.pace(in.misses.l1);
  Nanos high = low;
  while (!thrashing_at(high, demand, in)) {
    low = std::exchange(high, 2 * high);
  }
  while (high - low > high * 1e-6) {
    const Nanos middle = (low + high) / 2;
    (thrashing_at(middle, demand, in) ? high : low) = middle;
  }
  return *thrashing_at(high, demand, in);
}

/// Nothing if the L1 holds every page until its next use, or no page is used twice.
[[nodiscard]] inline std::optional<Thrashing> steady_thrashing(const Inflow& in) {
  const double absent_pages = in.pages.live_at_station - in.misses.l1_entries;
  if (absent_pages <= 0 || std::min(in.pages.period, in.load.received) <= in.load.streams) {
    return std::nullopt;
  }
  Thrashing state = fastest_thrashing(MshrDemand::peak, in);
  // With MSHRs for between half and all of the absent pages, both states are stable and a run mixes them.
  if (const double mix = 2 * in.config->l1.mshrs / absent_pages - 1; mix > 0 && mix < 1) {
    state.pace += mix * (fastest_thrashing(MshrDemand::mean, in).pace - state.pace);
  }
  return state;
}

}  // namespace ratsim::detail::analytic
