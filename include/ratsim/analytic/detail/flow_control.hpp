#pragma once

#include <algorithm>
#include <limits>

#include "ratsim/analytic/detail/egress.hpp"
#include "ratsim/analytic/detail/pages.hpp"

namespace ratsim::detail::analytic {

/// What lets requests into the receiver's busiest plane. Sizes and distances count that plane's requests.
class FlowControl {
 public:
  FlowControl(const Egress& egress, const Pages& pages, const Config& config)
      : hold(egress.load().hold), spread_(egress.load().sent / egress.load().received) {
    const Clock clock(config.mmu.clock);
    const Nanos cycle(clock.nanoseconds_per_cycle());
    const Outflow& flow = egress[Link::scale_up];
    credits = {config.fabric.credits ? *config.fabric.credits : std::numeric_limits<double>::max(),
               2 * nanos(clock.time(config.fabric.link_latency)) + 2 * hold + cycle / 2, hold};
    tags = {flow.tags / spread_, egress.round_trip(flow),
            spread_ * std::max(flow.gap.time, egress.least_issue_gap())};
    targets = {std::max(1.0, config.l1.mshr_targets * pages.live_at_station / pages.planes_at_station),
               {},
               cycle * pages.planes_at_station};
    if (pages.period <= targets.size) {
      targets.size = std::numeric_limits<double>::max();
    }
    arrival_gap = spread_ * std::max(flow.gap.time, egress.issue_gap());
  }

  Nanos hold;
  Window credits;
  Window tags;
  /// The MSHRs' places for requests. Once they are full the station stops, and later takes one a cycle.
  Window targets;
  /// The mean time between arrivals, while no window is full.
  Nanos arrival_gap{};

  [[nodiscard]] double in_flight() const { return std::min(credits.size, tags.size); }

  /// Between requests in the long run, if each translation takes `latency`.
  [[nodiscard]] Nanos pace(Nanos latency) const {
    return std::max(
        {arrival_gap, targets.gap, credits.slower_by(latency).pace(), tags.slower_by(latency).pace()});
  }

  [[nodiscard]] Nanos across_credits(double ahead, Nanos latency) const {
    return credits.slower_by(latency).across(ahead);
  }

  [[nodiscard]] Nanos across_tags(double ahead, Nanos latency) const {
    Window window = tags.slower_by(latency);
    // What the tags let out in a burst still needs credits.
    if (credits.size < tags.size) {
      window.gap = std::max(window.gap, credits.slower_by(latency).pace());
    }
    // One request here stands for `spread_` of its sender's, and it is the last of those that counts.
    const double others = 1 - 1 / spread_;
    const Nanos time = window.across(ahead + others);
    return std::max(Nanos{}, time - others * window.gap);
  }

  [[nodiscard]] Bound across(double ahead, Nanos latency) const {
    return longest(
        {{across_tags(ahead, latency), Resource::tags}, {across_credits(ahead, latency), Resource::credits}});
  }

  /// From one request passing the port into the GPU until the one `ahead` of it has.
  [[nodiscard]] Bound ahead_by(double ahead, Nanos latency) const {
    return longest({{ahead * hold, Resource::links}, across(ahead, latency)});
  }

 private:
  /// The requests of the sender's busiest plane for each of the receiver's.
  double spread_;
};

}  // namespace ratsim::detail::analytic
