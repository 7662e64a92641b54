#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "ratsim/analytic/detail/closed_form.hpp"
#include "ratsim/core/error.hpp"

namespace ratsim::detail::analytic {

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
    const Inflow in(exchange, egress, config);
    const ClosedForm form(in, first_turn(exchange, egress, in), exchange.warmth);
    const Outflow& planes = egress[Link::scale_up];
    // A port is the bottleneck only if the requests take longer to pass it than the rest of the round takes.
    const auto completion = [&](Bound last) {
      last = last.after(egress.to_memory() + planes.way_back());
      const bool streams = last.bottleneck == Resource::links || last.bottleneck == Resource::spine ||
                           last.bottleneck == Resource::issue_port;
      last.bottleneck = streams && 2 * planes.span.time < last.time ? Resource::latency : last.bottleneck;
      return last;
    };
    const Bound free = completion(form.ideal());
    const Bound slowed = completion(form.translated());
    // An error does not matter where another link would hide even twice the added time.
    if (const auto doubt = form.doubt(); doubt && 2 * slowed.time - free.time > ideal.complete.time) {
      throw InputError(fmt::format("the estimate does not cover {}; simulate instead", *doubt));
    }
    ideal.include(free, planes.way_back());
    translated.include(slowed, planes.way_back());
    latency = form.mean_latency();
    round_trip = form.mean_round_trip(slowed.time);
  }

  Milestones ideal;
  Milestones translated;
  /// The translated requests of the busiest plane, and their means.
  double requests = 0;
  Nanos latency{};
  Nanos round_trip{};

  [[nodiscard]] Nanos added() const { return translated.complete.time - ideal.complete.time; }
};

}  // namespace ratsim::detail::analytic
