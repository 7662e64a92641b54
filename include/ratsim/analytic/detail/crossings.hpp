#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <optional>
#include <vector>

#include "ratsim/analytic/detail/miss_burst.hpp"

namespace ratsim::detail::analytic {

/// What it costs that sources come to new pages after the first turn.
class Crossings {
 public:
  /// Sources that cross together repeat the first turn, with warm walk caches.
  explicit Crossings(const Inflow& in) : in_(&in) {
    const Pages& pages = in.pages;
    if (!pages.crossed()) {
      return;
    }
    const Nanos hit = in.misses.l1;
    const Nanos pace = in.flow.pace(hit);
    const Nanos turn = in.load.streams * in.flow.arrival_gap;
    const double together = std::round(in.load.streams / in.load.on_plane / pages.phases);
    std::vector<FirstRequest> requests(static_cast<std::size_t>(together));
    for (std::size_t at = 0; at < requests.size(); ++at) {
      requests[at] = {.time = static_cast<double>(at) / together * turn, .page = at, .turn = turn};
    }
    const std::vector<Stall> stalls = MissBurst(in, std::nullopt).stalls(requests, pages.period);
    Nanos wait{};
    for (const Stall& stall : stalls) {
      each_ =
          longest({each_, {stall.done - hit - stall.passed * pages.phases * pace, stall.cause, stall.cause}});
      wait += (stall.done - hit - stall.arrival) / static_cast<double>(stalls.size());
    }
    wait = std::min(wait, each_.time);
    // Requests that follow the first to a page wait for what is left of its miss.
    const Nanos in_page = pages.period * pace;
    const Nanos mean =
        in_page > wait ? wait * (wait / in_page) / 2 : wait - (in_page - in.load.streams * pace) / 2;
    mean_ = mean * (1 - pages.live / pages.total);
  }

  /// The wait beyond a hit, as a mean over all requests.
  [[nodiscard]] Nanos mean() const { return mean_; }

  /// What is left of the last crossing's wait when the last request arrives. It may be negative.
  [[nodiscard]] Bound at_end() const {
    const double behind = in_->pages.after_last_crossing - 1;
    return each_.after(-behind * (in_->flow.arrival_gap - in_->flow.hold / in_->pages.phases));
  }

  /// The time for the run's last `ahead` requests, of which those that do not cross take `hit` to translate.
  [[nodiscard]] Bound over(double ahead, Nanos hit) const {
    const Pages& pages = in_->pages;
    const FlowControl& flow = in_->flow;
    if (!pages.crossed()) {
      return {};
    }
    // While some sources wait, the others go on until the waiting ones fill the window.
    const Nanos made_up =
        pages.stragglers * flow.hold +
        std::min((1 - 1 / pages.phases) * each_.time, (pages.phases - 1) * flow.in_flight() * flow.pace(hit));
    const auto by_credits = [&](double hop) { return flow.across_credits(hop, hit) - made_up; };
    const auto by_tags = [&](double hop) { return flow.across_tags(hop, hit) - made_up; };
    const auto by_targets = [&](double hop) {
      return in_->misses.l1 + (hop - flow.targets.size) * flow.targets.gap;
    };
    const Bound spread = flow.ahead_by(ahead, hit + mean_);
    return longest({{spread.time, spread.bottleneck, each_.added_by},
                    {stalled(ahead, hit, flow.credits.size, by_credits), Resource::credits, each_.added_by},
                    {stalled(ahead, hit, flow.tags.size, by_tags), Resource::tags, each_.added_by},
                    {stalled(ahead, hit, flow.targets.size + 1, by_targets), Resource::l1_mshr_targets,
                     Resource::l1_mshr_targets}});
  }

 private:
  /// A crossing that fills a window delays all that is behind it, but only one does so in each of the
  /// window's rounds. `across` gives the time from one such crossing's end to the start of the next.
  template <std::invocable<double> Across>
  [[nodiscard]] Nanos stalled(double ahead, Nanos hit, double window, const Across& across) const {
    const Pages& pages = in_->pages;
    const double last = ahead - pages.warm_requests - pages.after_last_crossing + 1;
    if (floor_of(last / window) < 1) {
      return {};
    }
    const double apart = pages.period / pages.phases;
    const double hop = -floor_of(-window / apart) * apart;
    const double hops = std::min(floor_of((last - window) / hop), pages.total - pages.live - 1);
    return across(last - hops * hop) + hops * across(hop) + (hops + 1) * each_.time +
           in_->flow.ahead_by(ahead - last, hit).time;
  }

  const Inflow* in_;
  /// What one crossing costs beyond a hit.
  Bound each_;
  Nanos mean_{};
};

}  // namespace ratsim::detail::analytic
