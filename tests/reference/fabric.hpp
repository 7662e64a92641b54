// The pod's ports, and the route that a request and its answer take through them.
#pragma once

#include <algorithm>
#include <deque>
#include <utility>
#include <variant>
#include <vector>

#include "calendar.hpp"
#include "integers.hpp"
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
struct FreeTag {};

}  // namespace hop

using Hop =
    std::variant<hop::Cross, hop::Pass, hop::Translate, hop::ReturnCredit, hop::Deliver, hop::FreeTag>;
using Route = std::deque<Hop>;

class Fabric {
 public:
  explicit Fabric(PodSettings settings) : settings_(std::move(settings)) {
    Lane lane;
    lane.towards.add_credits(settings_.credits);
    for (Int gpu = 0; gpu < settings_.gpus; ++gpu) {
      gpus_.emplace_back(as_unsigned(node_lane(settings_) + 1), lane);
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
      route.emplace_back(hop::Cross{settings_.fabric_latency + latency_between_ports(piece) +
                                    latency_after_ports(piece) + settings_.fabric_latency});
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
  }

 private:
  struct Lane {
    Port outgoing;    // the station's port, or the outgoing node port
    Port towards;     // the switch's port towards the station, or the incoming node port
    Port translated;  // the station's port into the local fabric
  };

  static constexpr Int reply_rank = 0;
  static constexpr Int request_rank = 1;
  static constexpr Int least_load_bytes = 16;

  void add_request(Route& route, const Step& step, const Piece& piece) {
    Lane& from = at(at(gpus_, step.source), piece.lane);
    Lane& to = at(at(gpus_, step.destination), piece.lane);
    const bool no_payload = step.kind == "load" || step.kind == "translate";
    const Int bytes =
        no_payload ? std::max(settings_.header_size, least_load_bytes) : piece.bytes + settings_.header_size;
    const Int hold = time_to_send(bytes, rate(piece));
    const bool needs_credit = !inside_node(piece) && settings_.credits != 0;

    route.emplace_back(hop::Cross{settings_.fabric_latency});
    route.emplace_back(hop::Pass{&from.outgoing, {.hold = hold, .rank = request_rank}});
    route.emplace_back(hop::Cross{latency_between_ports(piece)});
    route.emplace_back(
        hop::Pass{&to.towards, {.hold = hold, .rank = step.source, .needs_credit = needs_credit}});
    route.emplace_back(hop::Cross{latency_after_ports(piece)});
    if (!inside_node(piece)) {
      route.emplace_back(hop::Translate{});
      route.emplace_back(hop::Pass{&to.translated, {.hold = hold}});
    }
    if (needs_credit) {
      route.emplace_back(hop::ReturnCredit{&to.towards});
    }
    const Int memory = step.kind == "translate" ? 0 : settings_.memory_latency;
    route.emplace_back(hop::Cross{settings_.fabric_latency + memory});
  }

  void add_reply(Route& route, const Step& step, const Piece& piece) {
    Lane& from = at(at(gpus_, step.destination), piece.lane);
    Lane& to = at(at(gpus_, step.source), piece.lane);
    const Int hold = time_to_send(piece.bytes + settings_.header_size, rate(piece));

    route.emplace_back(hop::Cross{settings_.fabric_latency});
    route.emplace_back(hop::Pass{&from.outgoing, {.hold = hold, .rank = reply_rank}});
    route.emplace_back(hop::Cross{latency_between_ports(piece)});
    route.emplace_back(hop::Pass{&to.towards, {.hold = hold, .rank = step.destination}});
    route.emplace_back(hop::Cross{latency_after_ports(piece) + settings_.fabric_latency});
  }

  [[nodiscard]] bool inside_node(const Piece& piece) const { return piece.lane == node_lane(settings_); }

  [[nodiscard]] Int rate(const Piece& piece) const {
    return inside_node(piece) ? settings_.node_bps : settings_.link_bps;
  }

  [[nodiscard]] Int latency_between_ports(const Piece& piece) const {
    return inside_node(piece) ? settings_.node_latency : settings_.link_latency + settings_.switch_latency;
  }

  [[nodiscard]] Int latency_after_ports(const Piece& piece) const {
    return inside_node(piece) ? 0 : settings_.link_latency;
  }

  PodSettings settings_;
  std::vector<std::vector<Lane>> gpus_;
};

}  // namespace reference
