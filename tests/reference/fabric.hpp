// The pod's ports, and the route that a request and its answer take through them.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "calendar.hpp"
#include "integers.hpp"
#include "lanes.hpp"
#include "pod_types.hpp"
#include "port.hpp"
#include "sender.hpp"

namespace reference {

namespace hop {

struct Cross {
  Int latency;
};
struct Pass {
  Port* port;
  Service service;
};
struct Translate {};
struct ReturnCredit {
  Port* port;
};
struct Deliver {};
// The switch copies a request of a multicast, and later waits for the answers of all the copies.
struct Fork {};
struct Join {};
struct FreeTag {};

}  // namespace hop

using Hop = std::variant<hop::Cross, hop::Pass, hop::Translate, hop::ReturnCredit, hop::Deliver, hop::Fork,
                         hop::Join, hop::FreeTag>;
using Route = std::deque<Hop>;

class Fabric {
 public:
  explicit Fabric(PodSettings settings) : settings_(std::move(settings)) {
    Lane lane;
    lane.towards.add_credits(settings_.credits);
    for (Int gpu = 0; gpu < settings_.gpus; ++gpu) {
      gpus_.emplace_back(as_unsigned(lane_count(settings_)), lane);
    }
  }

  // From the end of the issue port to the freeing of the tag.
  Route route(const Step& step, const Piece& piece) {
    Route route;
    add_request(route, step, piece);
    if (step.kind != "load") {
      route.emplace_back(hop::Deliver{});
    }
    if (step.kind == "store" || step.kind == "translate") {
      add_acknowledgement(route, step, piece);
    } else {
      add_reply(route, step, piece);
    }
    if (step.kind == "load") {
      route.emplace_back(hop::Deliver{});
    }
    route.emplace_back(hop::FreeTag{});
    return route;
  }

  void serve(Calendar& calendar) {
    for (std::vector<Lane>& lanes : gpus_) {
      for (Lane& lane : lanes) {
        lane.outgoing.serve(calendar);
        lane.towards.serve(calendar);
        lane.translated.serve(calendar);
      }
    }
    for (auto& [key, group] : groups_) {
      group.up.serve(calendar);
      group.down.serve(calendar);
    }
  }

 private:
  struct Lane {
    Port outgoing;    // the station's port, or another link's outgoing port
    Port towards;     // the switch's port towards the station, or another link's incoming port
    Port translated;  // the station's port into the local fabric
  };

  struct Group {
    Port up;
    Port down;
  };

  struct Packet {
    Int lane;
    Int sender;
    Int receiver;
    Int bytes;  // with the header
    Int rank;   // at its sender's port
    bool needs_credit = false;
    std::optional<Hop> in_switch{};
  };

  static constexpr Int reply_rank = 0;
  static constexpr Int request_rank = 1;
  static constexpr Int least_load_bytes = 16;

  void add_request(Route& route, const Step& step, const Piece& piece) {
    Lane& to = at(at(gpus_, step.destination), piece.lane);
    const bool no_payload = step.kind == "load" || step.kind == "translate";
    const Int bytes =
        no_payload ? std::max(settings_.header_size, least_load_bytes) : piece.bytes + settings_.header_size;
    const bool translated = is_plane(settings_, piece.lane);
    const bool needs_credit = translated && settings_.credits != 0;

    route.emplace_back(hop::Cross{settings_.fabric_latency});
    add_packet(route, {piece.lane, step.source, step.destination, bytes, request_rank, needs_credit,
                       step.in_switch() ? std::optional<Hop>(hop::Fork{}) : std::nullopt});
    if (translated) {
      route.emplace_back(hop::Translate{});
      route.emplace_back(
          hop::Pass{&to.translated, {.hold = time_to_send(bytes, link_of(settings_, piece.lane).bps)}});
    }
    if (needs_credit) {
      route.emplace_back(hop::ReturnCredit{&to.towards});
    }
    const Int memory = step.kind == "translate" ? 0 : settings_.memory_latency;
    route.emplace_back(hop::Cross{settings_.fabric_latency + memory});
  }

  void add_reply(Route& route, const Step& step, const Piece& piece) {
    route.emplace_back(hop::Cross{settings_.fabric_latency});
    add_packet(route, {piece.lane, step.destination, step.source, piece.bytes + settings_.header_size,
                       reply_rank, false, step.in_switch() ? std::optional<Hop>(hop::Join{}) : std::nullopt});
    route.emplace_back(hop::Cross{settings_.fabric_latency});
  }

  void add_acknowledgement(Route& route, const Step& step, const Piece& piece) const {
    const Link link = link_of(settings_, piece.lane);
    route.emplace_back(
        hop::Cross{settings_.fabric_latency + added_latency(link, step.destination, step.source) +
                   link.latency_between_ports + link.latency_after_ports + settings_.fabric_latency});
    if (step.in_switch()) {
      route.emplace_back(hop::Join{});
    }
  }

  // From the sender's port to the receiver.
  void add_packet(Route& route, const Packet& packet) {
    Lane& from = at(at(gpus_, packet.sender), packet.lane);
    Lane& to = at(at(gpus_, packet.receiver), packet.lane);
    const Link link = link_of(settings_, packet.lane);
    const Int hold = time_to_send(packet.bytes, link.bps);

    route.emplace_back(hop::Pass{&from.outgoing, {.hold = hold, .rank = packet.rank}});
    if (packet.in_switch) {
      route.push_back(*packet.in_switch);
    }
    add_tiers(route, link, packet);
    route.emplace_back(hop::Cross{link.latency_between_ports});
    route.emplace_back(
        hop::Pass{&to.towards, {.hold = hold, .rank = packet.sender, .needs_credit = packet.needs_credit}});
    route.emplace_back(hop::Cross{link.latency_after_ports});
  }

  void add_tiers(Route& route, const Link& link, const Packet& packet) {
    const auto group = [&](Int tier, Int gpu) -> Group& {
      return groups_[{packet.lane, tier, group_of(gpu, at(link.tiers, tier).group_gpus)}];
    };
    const auto service = [&](Int tier) {
      return Service{.hold = time_to_send(packet.bytes, group_bps(link, tier)), .rank = packet.sender};
    };
    std::vector<Int> tiers = tiers_between(link, packet.sender, packet.receiver);
    for (const Int tier : tiers) {
      route.emplace_back(hop::Pass{&group(tier, packet.sender).up, service(tier)});
    }
    route.emplace_back(hop::Cross{added_latency(link, packet.sender, packet.receiver)});
    std::ranges::reverse(tiers);
    for (const Int tier : tiers) {
      route.emplace_back(hop::Pass{&group(tier, packet.receiver).down, service(tier)});
    }
  }

  PodSettings settings_;
  std::vector<std::vector<Lane>> gpus_;
  std::map<std::tuple<Int, Int, Int>, Group> groups_;  // by lane, tier and group, from their first use
};

}  // namespace reference
