#pragma once

#include <algorithm>

#include "ratsim/analytic/detail/closed_form.hpp"

namespace ratsim::detail {

/// When a round's transfers have passed memory, and when their sender knows it.
struct Milestones {
  Nanos delivered{};
  Bound complete{};

  void include(const Bound& done, Nanos way_back) {
    delivered = std::max(delivered, done.time - way_back);
    complete = longest({complete, done});
  }
};

/// An exchange over all of its links, with translation and without.
struct Round {
  Round() = default;

  Round(const Exchange& exchange, const Config& config) {
    if (exchange.chunk == 0_B) {
      return;
    }
    const Egress egress(exchange, config);
    for (const Link link : side_links) {
      ideal.include(egress.completion(link), egress[link].way_back());
    }
    translated = ideal;
    requests = egress.load().received;
    if (requests == 0) {
      return;
    }
    const ClosedForm form(exchange, egress, config);
    const Outflow& planes = egress[Link::scale_up];
    const auto completion = [&](Bound last) {
      last = last.after(egress.to_memory() + planes.way_back());
      const bool streams = last.bottleneck == Resource::links || last.bottleneck == Resource::spine ||
                           last.bottleneck == Resource::issue_port;
      last.bottleneck = streams && 2 * planes.span.time < last.time ? Resource::latency : last.bottleneck;
      return last;
    };
    const Bound free = completion(form.ideal());
    const Bound slowed = completion(form.translated());
    ideal.include(free, planes.way_back());
    translated.include(slowed, planes.way_back());
    latency = form.mean_latency(slowed.time - free.time);
    round_trip = form.mean_round_trip(slowed.time, latency);
  }

  Milestones ideal;
  Milestones translated;
  /// The translated requests of the busiest plane, and their means.
  double requests = 0;
  Nanos latency{};
  Nanos round_trip{};

  [[nodiscard]] Nanos added() const { return translated.complete.time - ideal.complete.time; }
};

}  // namespace ratsim::detail
