#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/fabric/detail/path.hpp"
#include "ratsim/fabric/detail/tiers.hpp"
#include "ratsim/fabric/port.hpp"
#include "ratsim/fabric/router.hpp"

namespace ratsim {

struct Message {
  GpuId source = 0;
  GpuId destination = 0;
  Bytes bytes{};
  /// When it is ready at the source.
  Picoseconds time{};
  /// Decides the stations that it uses.
  Npa npa{};
};

/// The fabric as a function: the way from a source to the destination's stations or links, for a host that
/// models the rest. Ports serve messages in the order of the calls. Tags and credits need the destination's
/// side, so they are in `Pod`.
class Clos {
 public:
  Clos(const Config& config, GpuId gpus) : gpus_(detail::checked_gpus(gpus)), topology_(config) {
    const auto plane = [&](detail::Link link) {
      return Plane{detail::Path::of(config, link), detail::Tiers(config, link, gpus), std::vector<Port>(gpus),
                   std::vector<Port>(gpus)};
    };
    planes_.assign(router().planes(), plane(detail::Link::scale_up));
    for (const detail::Link link : detail::side_links) {
      planes_.push_back(plane(link));
    }
  }

  [[nodiscard]] const Router& router() const { return topology_.router(); }

  /// Sends a store, and returns when its last request has arrived.
  Picoseconds send(const Message& message) {
    check(message);
    Picoseconds last = message.time;
    if (message.source != message.destination) {
      for (const detail::Piece& piece :
           topology_.pieces(message.source, message.destination, Op::store, message.bytes)) {
        last = std::max(last, send(message, piece));
      }
    }
    return last;
  }

 private:
  struct Plane {
    detail::Path path;
    detail::Tiers tiers;
    std::vector<Port> near_ports;
    std::vector<Port> far_ports;

    Picoseconds pass(const Message& message, detail::PacketHeader header) {
      const std::size_t crossed = tiers.crossed(message.source, message.destination);
      Picoseconds time = near_ports[message.source].pass(message.time + path.local, path.hold(header));
      for (std::size_t level = 0; level < crossed; ++level) {
        time = tiers.pass_up(level, message.source, time, header);
      }
      time += tiers.latency(message.source, message.destination);
      for (std::size_t level = crossed; level-- > 0;) {
        time = tiers.pass_down(level, message.destination, time, header);
      }
      return far_ports[message.destination].pass(time + path.to_far_port, path.hold(header)) +
             path.from_far_port;
    }
  };

  Picoseconds send(const Message& message, const detail::Piece& piece) {
    const Npa end = message.npa + piece.offset + piece.bytes;
    Picoseconds last;
    for (Npa npa = message.npa + piece.offset; npa < end; npa = router().boundary_after(npa)) {
      Plane& plane = planes_[piece.link == detail::Link::scale_up
                                 ? router().plane_of(message.source, message.destination, npa)
                                 : topology_.plane_of(piece.link)];
      last = std::max(last, plane.pass(message, detail::PacketHeader().with_bytes(
                                                    std::min(end, router().boundary_after(npa)) - npa)));
      detail::check_time(last);
    }
    return last;
  }

  void check(const Message& message) const {
    detail::check_gpu(message.source, gpus_);
    detail::check_gpu(message.destination, gpus_);
    detail::check_time(message.time);
    detail::check_npa_range(message.npa, message.bytes);
  }

  GpuId gpus_;
  detail::Topology topology_;
  std::vector<Plane> planes_;
};

}  // namespace ratsim
