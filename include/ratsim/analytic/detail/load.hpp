#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ratsim/analytic/detail/bound.hpp"
#include "ratsim/analytic/detail/exchange.hpp"
#include "ratsim/fabric/detail/path.hpp"

namespace ratsim::detail::analytic {

/// The mean number of requests that `bytes` from the start of a chunk are cut into.
[[nodiscard]] inline double requests_in(Bytes bytes, const Exchange& exchange, const Config& config) {
  const Bytes request = config.fabric.request_size;
  if (bytes == 0_B) {
    return 0;
  }
  const double alignment =
      exchange.uniform ? static_cast<double>(std::gcd(exchange.stride.count(), request.count())) : 1;
  return (std::ceil(real(bytes) / alignment) - 1) * alignment / real(request) + 1;
}

/// The requests on the busiest scale-up plane. Counts are means, and need not be whole.
struct Load {
  /// `translated` is the part of a chunk that takes the planes.
  Load(const Exchange& exchange, Bytes translated, const Config& config)
      : bytes(translated),
        planes(1.0 * config.pod.stations * config.pod.station_ports),
        per_chunk(requests_in(bytes, exchange, config)),
        paired(config.fabric.routing == Routing::pair) {
    const double peers = exchange.fanout.translated();
    const auto sources = static_cast<double>(exchange.sources.size());
    if (per_chunk == 0 || peers == 0) {
      return;
    }
    const double even = per_chunk / planes;
    const double odd = even - std::floor(even);
    const auto hold_of = [&](double payload) {
      return time_for(payload + real(config.fabric.header_size), plane_rate(config));
    };
    hold = sent_hold = hold_of(real(bytes) / per_chunk);
    per_source = even;
    if (paired) {
      sent = std::ceil(peers / planes) * per_chunk;
      received = std::ceil(sources / planes) * per_chunk;
    } else if (config.fabric.routing == Routing::hash) {
      // A chunk's odd requests fall on planes at random. The busiest is taken as two deviations up.
      const auto busiest = [&](double chunks) {
        return std::min(chunks * std::ceil(even),
                        std::ceil(chunks * even + 2 * std::sqrt(chunks * odd * (1 - odd))));
      };
      sent = busiest(peers);
      received = busiest(sources);
    } else {
      // A source's chunk has the same NPA at every peer, so its odd requests all fall on the same planes.
      const double request = real(config.fabric.request_size);
      const double stripe = request * planes;
      sent = peers * std::ceil(even);
      sent_hold = hold_of(
          (std::floor(real(bytes) / stripe) * request + std::min(request, std::fmod(real(bytes), stripe))) /
          std::ceil(even));
      if (exchange.uniform && exchange.stride % config.fabric.request_size == 0_B) {
        const auto apart = static_cast<double>(
            std::gcd(exchange.stride / config.fabric.request_size, static_cast<std::uint64_t>(planes)));
        per_source = std::ceil(per_chunk / apart) * apart / planes;
      }
      received = std::ceil(sources * per_source);
      hold = received == sources * std::ceil(even) ? sent_hold : hold;
    }
    streams = paired ? std::ceil(sources / planes) : std::min(sources, received);
    on_plane = streams / sources;
    busy_planes = std::min(planes, peers * per_chunk / sent);
  }

  Bytes bytes;
  double planes;
  double per_chunk;
  bool paired;
  /// What each of several neighbouring sources adds to their busiest plane.
  double per_source = 0;
  double sent = 0;
  double received = 0;
  /// The sources that share the receiver's plane.
  double streams = 0;
  /// The same as a fraction of all sources.
  double on_plane = 0;
  /// How many planes the sender's requests would fill, were all as busy as the busiest.
  double busy_planes = 0;
  /// How long a port holds one request: the sender's, and the receiver's.
  Nanos sent_hold{};
  Nanos hold{};

  /// The requests through a leaf's up port, when `senders` each write to `peers` beyond it.
  [[nodiscard]] double on_uplink(double senders, double peers) const {
    if (!paired) {
      return peers * std::ceil(senders * per_source);
    }
    const double odd = std::fmod(peers, planes);
    return (senders * (peers - odd) / planes + std::floor(senders / planes) * odd +
            std::min(std::fmod(senders, planes), odd)) *
           per_chunk;
  }
};

}  // namespace ratsim::detail::analytic
