#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "ratsim/analytic/detail/miss_burst.hpp"

namespace ratsim::detail::analytic {

/// The smallest request that a source sends in its first turn. A chunk's ragged ends pass the ports faster
/// than whole requests, and so start the walk for its page sooner.
[[nodiscard]] inline Bytes shortest_request(const Source& source, const Inflow& in) {
  const Bytes request = in.config->fabric.request_size;
  const Bytes offset = (source.start - Npa{}) % request;
  const Bytes first = std::min(request - offset, source.bytes);
  return in.load.per_chunk > in.load.planes ? first
                                            : std::min(first, (offset + source.bytes - 1_B) % request + 1_B);
}

/// Each source's first request, in order of arrival.
[[nodiscard]] inline std::vector<FirstRequest> first_turn(const Exchange& exchange, const Egress& egress,
                                                          const Inflow& in) {
  const Config& config = *in.config;
  const Outflow& sender = in.sender;
  const BitsPerSecond rate = plane_rate(config);
  const Nanos issue_gap = egress.issue_gap();
  const double peers = exchange.fanout.translated();
  const double per_turn = in.load.paired ? std::ceil(peers / in.load.planes) : std::min(peers, in.load.sent);
  const auto page_of = [&](Npa npa) { return (npa - Npa{}) / config.mmu.page_size; };
  std::vector<FirstRequest> requests;
  requests.reserve(exchange.sources.size());
  std::size_t page = 0;
  for (const Source& source : exchange.sources) {
    if (!requests.empty() && page_of(requests.back().npa) != page_of(source.start)) {
      ++page;
    }
    const Nanos gap = source.crosses_spine ? sender.gap.time : sender.hold;
    // Only striping puts all of a source's short requests on one plane.
    const double shortness =
        config.fabric.routing == Routing::stripe
            ? time_for(real(shortest_request(source, in) + config.fabric.header_size), rate) / sender.hold
            : 1;
    const Nanos waits = std::floor(source.place * per_turn / peers) * std::max(shortness * gap, issue_gap);
    requests.push_back({.time = sender.reach + (source.crosses_spine ? sender.detour : Nanos{}) + waits,
                        .npa = source.start,
                        .page = page,
                        .turn = per_turn * std::max(gap, issue_gap)});
  }
  std::ranges::sort(requests, {}, [](const FirstRequest& request) {
    return std::pair{request.time.count(), request.npa.value()};
  });
  return requests;
}

}  // namespace ratsim::detail::analytic
