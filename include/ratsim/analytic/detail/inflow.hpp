#pragma once

#include "ratsim/analytic/detail/flow_control.hpp"
#include "ratsim/analytic/detail/misses.hpp"

namespace ratsim::detail::analytic {

/// The translated requests of an exchange at the receiver's busiest plane, and what they meet there.
struct Inflow {
  Inflow(const Exchange& exchange, const Egress& egress, const Config& settings)
      : config(&settings),
        load(egress.load()),
        sender(egress[Link::scale_up]),
        pages(exchange, load, settings),
        misses(exchange, pages, settings),
        flow(egress, pages, settings) {}

  const Config* config;
  Load load;
  Outflow sender;
  Pages pages;
  Misses misses;
  FlowControl flow;
};

}  // namespace ratsim::detail::analytic
