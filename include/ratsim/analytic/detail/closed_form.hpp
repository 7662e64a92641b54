#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "ratsim/analytic/detail/crossings.hpp"
#include "ratsim/analytic/detail/first_turn.hpp"
#include "ratsim/analytic/detail/thrashing.hpp"

namespace ratsim::detail::analytic {

/// When the last translated request of an exchange passes the port into the receiver, as the longest of its
/// bounds. docs/estimate.md derives them.
class ClosedForm {
 public:
  /// `first` is the result of `first_turn`.
  ClosedForm(const Inflow& in, const std::vector<FirstRequest>& first, const Warmth& warmth)
      : in_(&in),
        first_arrival_(first.front().time),
        cold_(MissBurst(in, warmth).stalls(first, in.load.received)),
        crossings_(in),
        thrashing_(steady_thrashing(in)),
        translated_(longest({last_request(), queued(), thrashed()})) {
    // A stall can matter only if the port has lost more time by its end than by any earlier one's.
    Nanos most_lost = Nanos::min();
    for (const Stall& stall : cold_) {
      if (const Nanos lost = stall.done - stall.passed * in.flow.hold; lost > most_lost) {
        most_lost = lost;
        translated_ = longest({translated_, after(stall)});
      }
    }
  }

  [[nodiscard]] Bound ideal() const {
    return longest({last_arrival(), in_->flow.ahead_by(in_->load.received - 1, {}).after(first_arrival_)});
  }

  [[nodiscard]] Bound translated() const { return translated_; }

  /// Why `translated` cannot be relied on, if it cannot: it then depends on the order of single requests.
  [[nodiscard]] std::optional<std::string_view> doubt() const {
    using enum Resource;
    const Resource cause = translated_.added_by;
    if (cause == l1_capacity || cause == l2_capacity) {
      if (in_->sender.far > 0) {
        return "more live pages than the L1 holds (l1.entries) when sources are behind a spine";
      }
      if (in_->sender.span.bottleneck == issue_port) {
        return "more live pages than the L1 holds (l1.entries) when the issue port paces the sources";
      }
    }
    if ((cause == l1_mshrs || cause == l1_mshr_targets || cause == l2_mshrs) && in_->pages.crossed() &&
        in_->pages.phases > 1) {
      return "full MSHRs (l1.mshrs, l1.mshr_targets or l2.mshrs) when sources come to new pages out of step";
    }
    return std::nullopt;
  }

  [[nodiscard]] Nanos mean_latency() const {
    const FlowControl& flow = in_->flow;
    const Misses& m = in_->misses;
    const double requests = in_->load.received;
    Nanos first_wait{};
    for (const Stall& stall : cold_) {
      first_wait += (stall.done - m.l1 - first_arrival_) / static_cast<double>(cold_.size());
    }
    const double cold =
        std::max(1.0, std::min({first_wait / flow.arrival_gap + 1, requests, flow.in_flight()}));
    const Nanos drain =
        std::min(cold / in_->pages.live_at_station, 1.0 * in_->config->l1.mshr_targets) * m.cycle / 2;
    const Nanos flowing = m.l1 + cold / requests * (first_wait - (cold - 1) * flow.arrival_gap / 2 + drain) +
                          (1 - cold / requests) * (crossings_.mean() + mean_refill());
    if (!is_queue(translated_.bottleneck)) {
      return flowing;
    }
    // A backlog grows as far as the windows let it, which Little's law turns into a wait.
    const Nanos each = (translated_.time - first_arrival_) / requests;
    return std::max(flowing, std::min({(first_wait + translated_.time - ideal().time) / 2,
                                       flow.tags.size * each - flow.tags.loop,
                                       std::min(flow.credits.size, requests) * each - flow.credits.loop}));
  }

  /// Tags are taken at once, and come back over the last part of a run that ends at `end`.
  [[nodiscard]] Nanos mean_round_trip(Nanos end) const {
    const Outflow& sender = in_->sender;
    const Nanos least = in_->flow.tags.loop + mean_latency();
    if (sender.span.bottleneck == Resource::issue_port) {
      return least;
    }
    const double held = std::min(sender.requests, sender.tags);
    const Nanos steady = std::max(sender.gap.time, (translated_.time - cold_.front().done) / sender.requests);
    const Nanos gap = translated_.bottleneck == Resource::tags ? sender.gap.time : steady;
    return std::max(least, held / sender.requests * (end - (held - 1) * gap / 2));
  }

 private:
  /// Whether it is a part of the MMU that requests queue for, and not a latency.
  [[nodiscard]] static bool is_queue(Resource resource) {
    using enum Resource;
    constexpr std::array queues = {mmu_clock, walkers,  l1_mshrs,    l1_mshr_targets,
                                   l2_mshrs,  l2_ports, l1_capacity, l2_capacity};
    return std::ranges::find(queues, resource) != queues.end();
  }

  [[nodiscard]] Nanos mean_refill() const { return thrashing_ ? thrashing_->mean_refill : Nanos{}; }

  [[nodiscard]] Bound last_arrival() const {
    return in_->sender.span.after(in_->sender.reach + in_->sender.detour);
  }

  /// The senders set the pace, and only the last pages' waits are left at the end.
  [[nodiscard]] Bound last_request() const {
    const Bound arrival = last_arrival();
    Bound wait{{}, Resource::none, Resource::l1_hits};
    if (thrashing_ && arrival.time > cold_.front().done) {
      wait = {thrashing_->refill, Resource::none, thrashing_->cause};
    }
    if (in_->pages.crossed()) {
      wait = longest({wait, crossings_.at_end()});
    }
    return {arrival.time + in_->misses.l1 + wait.time, arrival.bottleneck, wait.added_by};
  }

  /// The end of the run, by the requests that cannot have passed before a stall of the first turn is over.
  [[nodiscard]] Bound after(const Stall& stall) const {
    const FlowControl& flow = in_->flow;
    const Nanos hit = in_->misses.l1;
    const double ahead = std::max(0.0, in_->load.received - 1 - stall.passed - overtaking(stall));
    const Bound hits = flow.ahead_by(ahead, hit);
    const Bound rest =
        longest({hits, crossings_.over(ahead, hit + mean_refill()), station_limited(ahead, stall)});
    // Until the very first miss is answered, more of any queued resource would not help.
    const Stall& first = cold_.front();
    const Bound cause = longest({{first.done - stall.arrival, first.cause},
                                 {stall.done - std::max(first.done, stall.arrival), stall.cause},
                                 {hits.time - flow.ahead_by(ahead, {}).time, Resource::l1_hits},
                                 {rest.time - hits.time, rest.added_by}});
    // The tags' loop is a mean over near and far peers, but the last request goes to a far one.
    const Nanos further =
        rest.bottleneck == Resource::tags ? (1 - in_->sender.far) * in_->sender.detour : Nanos{};
    const Bound limit =
        longest({{rest.time, sets_pace(rest, hits) ? rest.bottleneck : hits.bottleneck},
                 {is_queue(cause.bottleneck) ? cause.time : Nanos{}, cause.bottleneck},
                 {stall.arrival - in_->sender.reach - in_->sender.detour, in_->sender.span.bottleneck}});
    return {stall.done + rest.time + further, limit.bottleneck, cause.bottleneck};
  }

  /// Whether what makes `rest` longer than it is with `hits` alone limits the rate, or only stalls now and
  /// then.
  [[nodiscard]] bool sets_pace(const Bound& rest, const Bound& hits) const {
    const FlowControl& flow = in_->flow;
    const Nanos hit = in_->misses.l1;
    const Nanos excess = rest.time - hits.time;
    return excess > hit &&
           (excess > hits.time || flow.pace(hit + crossings_.mean() + mean_refill()) > flow.arrival_gap);
  }

  /// Requests to a page that the L1 holds overtake those that wait, unless those fill a window.
  [[nodiscard]] double overtaking(const Stall& stall) const {
    const FlowControl& flow = in_->flow;
    const double waiting = in_->load.received - in_->pages.warm_requests;
    if (waiting >= std::min(flow.in_flight(), flow.targets.size)) {
      return 0;
    }
    const double arrived = (stall.done - in_->misses.l1 - stall.arrival) / flow.pace(in_->misses.l1);
    return std::clamp(arrived - waiting, 0.0, in_->pages.warm_requests);
  }

  /// What the MSHRs took in during a stall drains from each at one a cycle, while the station takes the rest.
  [[nodiscard]] Bound station_limited(double ahead, const Stall& stall) const {
    const FlowControl& flow = in_->flow;
    const Nanos hit = in_->misses.l1;
    const double pages = in_->pages.live_at_station;
    const double arrived = (stall.done - hit - first_arrival_) / std::max(flow.targets.gap, flow.arrival_gap);
    const double taken = std::min({ahead, flow.targets.size, flow.in_flight(), arrived});
    const Bound clock{std::max(ahead - taken, taken / pages) * flow.targets.gap, Resource::mmu_clock,
                      Resource::mmu_clock};
    if (taken < flow.targets.size || stall.done - hit - stall.arrival < taken / pages * flow.arrival_gap) {
      return clock;
    }
    // A request that found its MSHR full begins its lookup only now.
    return longest({clock, {hit + (ahead - taken) * flow.hold, Resource::links, Resource::l1_mshr_targets}});
  }

  /// A part of the MMU cannot keep up with the requests, or with the new pages.
  [[nodiscard]] Bound queued() const {
    const Misses& m = in_->misses;
    const Pages& pages = in_->pages;
    const Config& config = *in_->config;
    const auto from_start = [&](Nanos time, Resource resource) {
      return Bound{first_arrival_ + m.l1 + time, resource, resource};
    };
    const Bound clock = from_start((in_->load.received - 1) * in_->flow.targets.gap, Resource::mmu_clock);
    if (!pages.crossed()) {
      return clock;
    }
    // The last batch's data still has to pass the port.
    const auto in_batches = [&](double count, double size, Nanos each, Resource resource) {
      const double earlier = std::ceil(count / size) - 1;
      const double last = (1 - earlier * size / count) * (in_->load.received - pages.warm_requests);
      return earlier > 0 && each > Nanos{}
                 ? Bound{cold_.front().done + earlier * each + (last - 1) * in_->flow.hold, resource,
                         resource}
                 : Bound{};
    };
    return longest(
        {clock, in_batches(pages.total, config.walker.count, m.walk, Resource::walkers),
         in_batches(pages.total, config.l2.mshrs, m.walk > Nanos{} ? m.l2 + m.walk : Nanos{},
                    Resource::l2_mshrs),
         in_batches(pages.at_station, config.l1.mshrs, m.l1 + m.l2 + m.walk, Resource::l1_mshrs),
         from_start(pages.total * pages.stations_per_page * m.lookup + m.l2 + m.walk, Resource::l2_ports)});
  }

  /// Requests that get in during the first turn's misses merge with them. The rest meet a thrashing L1.
  [[nodiscard]] Bound thrashed() const {
    if (!thrashing_) {
      return {};
    }
    const FlowControl& flow = in_->flow;
    const Misses& m = in_->misses;
    const double requests = in_->load.received;
    // The L1 begins to lose pages with the first fill that finds it full.
    const double held = m.l1_entries / in_->pages.live_at_station;
    const Stall& full = cold_[static_cast<std::size_t>(held * static_cast<double>(cold_.size()))];
    const Nanos first_turn_in = cold_.back().accepted;
    const double merged =
        std::min({full.passed + std::min(flow.in_flight(), flow.targets.size),
                  (full.done - first_arrival_) / flow.arrival_gap,
                  in_->load.streams + std::max(0.0, (full.done - first_turn_in) / flow.targets.gap)});
    if (merged >= requests) {
      return {};
    }
    const Thrashing& steady = *thrashing_;
    Bound bound = flow.across(requests - 1 - full.passed, m.l1 + steady.mean_refill);
    if (bound.time > Nanos{}) {
      bound = {full.done + bound.time + steady.refill - steady.mean_refill, bound.bottleneck, steady.cause};
    }
    if (steady.pace > flow.pace(m.l1)) {
      // Refills queue behind the first turn's lookups.
      const Nanos lookups = in_->pages.live * in_->pages.stations_per_page * m.lookup;
      const Nanos start = std::max(std::max(full.done, first_turn_in) + steady.refill,
                                   first_arrival_ + m.l1 + lookups + m.l2);
      const Nanos unused = in_->pages.total / in_->pages.live * steady.unused;
      bound =
          longest({bound, {start + (requests - merged) * steady.pace + unused, steady.cause, steady.cause}});
    }
    return bound;
  }

  const Inflow* in_;
  Nanos first_arrival_;
  std::vector<Stall> cold_;
  Crossings crossings_;
  std::optional<Thrashing> thrashing_;
  Bound translated_;
};

}  // namespace ratsim::detail::analytic
