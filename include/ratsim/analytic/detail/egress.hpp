#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>

#include "ratsim/analytic/detail/load.hpp"
#include "ratsim/analytic/detail/window.hpp"
#include "ratsim/fabric/detail/topology.hpp"

namespace ratsim::detail::analytic {

/// What one of a sender's links carries in a round, with free translation.
struct Outflow {
  double requests = 0;
  /// How long the link's own port holds a request.
  Nanos hold{};
  /// The same for the slowest port on the way, which other senders may share.
  Bound gap{};
  /// From the start until an idle request has passed the receiver's port, on the shortest way.
  Nanos reach{};
  /// What the tiers add to the longest way: to a request, and to its acknowledgement.
  Nanos detour{};
  Nanos tier_latency{};
  /// The fraction of the requests that take the longest way.
  double far = 0;
  Nanos acknowledgement{};
  double tags = 0;
  /// From the first request to the last.
  Bound span{};

  [[nodiscard]] Nanos way_back() const { return acknowledgement + tier_latency; }
};

/// When a sender's last request on each link gets to its receiver, were translation free.
class Egress {
 public:
  Egress(const Exchange& exchange, const Config& config)
      : config_(&config),
        clock_(config.mmu.clock),
        pieces_(Topology(config).pieces(0, 0, Op::store, exchange.chunk)),
        load_(exchange, pieces_[0].bytes, config),
        local_(time(config.gpu.fabric_latency)),
        to_memory_(local_ + time(config.gpu.memory_latency)) {
    add_planes(exchange);
    add_side_links(exchange);
    if (config.gpu.issue_bandwidth) {
      const Fanout& fanout = exchange.fanout;
      const double peers = fanout.translated() + fanout.peers[Locality::node] + fanout.leaving(Locality::pod);
      issue_hold_ = time_for(peers * real(exchange.chunk), *config.gpu.issue_bandwidth) /
                    issued_with(std::numeric_limits<double>::max());
    }
    for (Outflow& flow : flows_) {
      flow.reach += issue_hold_;
      flow.span = flow.requests > 0 ? span_of(flow) : Bound{};
    }
  }

  [[nodiscard]] const Load& load() const { return load_; }
  [[nodiscard]] const Outflow& operator[](Link link) const { return flows_[static_cast<std::size_t>(link)]; }
  [[nodiscard]] Nanos to_memory() const { return to_memory_; }

  /// The mean round trip of an idle link.
  [[nodiscard]] Nanos round_trip(const Outflow& flow) const {
    return flow.reach + to_memory_ + flow.acknowledgement + flow.far * (flow.detour + flow.tier_latency);
  }

  /// The issue port's time between two requests of a plane, while only the planes send and while all links
  /// do.
  [[nodiscard]] Nanos least_issue_gap() const { return load_.busy_planes * issue_hold_; }
  [[nodiscard]] Nanos issue_gap() const { return issued_with(load_.sent) / load_.sent * issue_hold_; }

  /// When the link's last acknowledgement is back.
  [[nodiscard]] Bound completion(Link link) const {
    const Outflow& flow = (*this)[link];
    if (flow.requests == 0) {
      return {};
    }
    const Nanos trip = flow.reach + flow.detour + to_memory_ + flow.way_back();
    const bool streams = flow.span.time > trip || flow.span.bottleneck == Resource::tags;
    return {trip + flow.span.time, streams ? flow.span.bottleneck : Resource::latency};
  }

 private:
  static constexpr Nanos fibre_per_metre{4.96};

  [[nodiscard]] Nanos time(const Duration& duration) const { return nanos(clock_.time(duration)); }

  Outflow& open(Link link, double requests, Bound hold, Nanos wire, double tags) {
    return flows_[static_cast<std::size_t>(link)] = {.requests = requests,
                                                     .hold = hold.time,
                                                     .gap = hold,
                                                     .reach = local_ + wire + 2 * hold.time,
                                                     .acknowledgement = 2 * local_ + wire,
                                                     .tags = tags};
  }

  /// `requests` pass a tier's up port, which is `speedup` times as fast as the link.
  static void cross(Outflow& flow, double requests, double speedup, Nanos latency, Resource uplink) {
    const Nanos hold = flow.hold / speedup;
    flow.gap = longest({flow.gap, {requests / flow.requests * hold, uplink}});
    flow.detour += latency + 2 * hold;
    flow.tier_latency += latency;
  }

  void add_planes(const Exchange& exchange) {
    const Config& config = *config_;
    Outflow& flow =
        open(Link::scale_up, load_.sent, {load_.sent_hold, Resource::links},
             2 * time(config.fabric.link_latency) + time(config.fabric.switch_latency), config.fabric.tags);
    // The wait for a clock edge, and the port into the local fabric.
    flow.reach += Nanos(clock_.nanoseconds_per_cycle() / 2) + load_.hold;
    if (const double peers = exchange.fanout.leaving(Locality::leaf); peers > 0 && load_.sent > 0) {
      flow.far = peers / exchange.fanout.translated();
      cross(flow, load_.on_uplink(exchange.fanout.uplink_transfers[Locality::leaf] / peers, peers),
            *config.spine.leaf_gpus / config.spine.oversubscription.value(), time(config.spine.latency),
            Resource::spine);
    }
  }

  void add_side_links(const Exchange& exchange) {
    using enum Locality;
    const Config& config = *config_;
    const Fanout& fanout = exchange.fanout;
    const double in_pod = fanout.translated() + fanout.peers[node];
    const double beyond = fanout.leaving(pod);
    const double per_chunk = requests_in(exchange.chunk, exchange, config);
    const auto hold = [&](BitsPerSecond rate) {
      return time_for(real(exchange.chunk) / per_chunk + real(config.fabric.header_size), rate);
    };
    const auto requests = [&](const Piece& piece) {
      return real(piece.bytes) / real(config.fabric.request_size);
    };
    open(Link::node, fanout.peers[node] * load_.per_chunk, {hold(config.node.bandwidth), Resource::node_link},
         time(config.node.latency), 1.0 * config.fabric.tags * config.pod.stations);
    open(Link::host, in_pod * requests(pieces_[1]), {hold(config.host.bandwidth), Resource::host_link},
         time(config.host.latency), config.host.tags);
    Outflow& network = open(Link::network, in_pod * requests(pieces_[2]) + beyond * per_chunk,
                            {hold(config.scale_out.bandwidth), Resource::network_link},
                            time(config.scale_out.latency), config.scale_out.tags);
    if (beyond > 0) {
      cross(network, fanout.uplink_transfers[pod] * per_chunk,
            *config.scale_out.pod_gpus / config.scale_out.oversubscription.value(), {}, Resource::pod_uplink);
    }
    if (const Config::ScaleAcross& across = config.scale_across; fanout.leaving(site) > 0) {
      network.far = fanout.leaving(site) * per_chunk / network.requests;
      cross(network, fanout.uplink_transfers[site] * per_chunk,
            *across.site_gpus / across.oversubscription.value(),
            time(across.latency) + static_cast<double>(across.distance.count()) * fibre_per_metre,
            Resource::site_uplink);
    }
  }

  /// The issue port serves the links in turn. This is what all have sent when a busy one has sent `requests`.
  [[nodiscard]] double issued_with(double requests) const {
    double total = load_.busy_planes * std::min(requests, load_.sent);
    for (const Link link : side_links) {
      total += std::min(requests, (*this)[link].requests);
    }
    return total;
  }

  [[nodiscard]] Bound span_of(const Outflow& flow) const {
    const double ahead = flow.requests - 1;
    const Window tags{flow.tags, round_trip(flow), flow.gap.time};
    Bound span =
        longest({{ahead * flow.gap.time, flow.gap.bottleneck}, {tags.across(ahead), Resource::tags}});
    // Each link that ends leaves the others more of the issue port, until their own ports limit them.
    for (const Outflow& other : flows_) {
      if (const double sent = std::min(other.requests, flow.requests); sent > 0) {
        const Bound shared{(issued_with(sent) - 1) * issue_hold_, Resource::issue_port};
        const Bound alone{(flow.requests - sent) * flow.gap.time, flow.gap.bottleneck};
        span = longest({span, {shared.time + alone.time, longest({shared, alone}).bottleneck}});
      }
    }
    return span;
  }

  const Config* config_;
  Clock clock_;
  std::array<Piece, 3> pieces_;
  Load load_;
  Nanos local_;
  Nanos to_memory_;
  Nanos issue_hold_{};
  std::array<Outflow, 1 + side_links.size()> flows_{};
};

}  // namespace ratsim::detail::analytic
