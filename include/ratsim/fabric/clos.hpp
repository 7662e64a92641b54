#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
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

/// The fabric: which planes and links join two GPUs, and what each costs. `Pod` routes through it.
///
/// `send` is for a host that models the rest. Its ports serve messages in the order of the calls. Tags and
/// credits need the destination's side, so they are in `Pod`.
class Clos {
 public:
  /// The ports of one number on all GPUs and the switches between them, or all the side links of one kind.
  struct Plane {
    detail::Path path;
    detail::Tiers tiers;
  };

  Clos(const Config& config, GpuId gpus) : gpus_(detail::checked_gpus(gpus)), topology_(config) {
    const auto plane = [&](detail::Link link) {
      return Plane{detail::Path::of(config, link), detail::Tiers(config, link, gpus)};
    };
    planes_.assign(router().planes(), plane(detail::Link::scale_up));
    for (const detail::Link link : detail::side_links) {
      planes_.push_back(plane(link));
    }
  }

  [[nodiscard]] const Router& router() const { return topology_.router(); }
  /// The side links come last.
  [[nodiscard]] std::span<const Plane> planes() const { return planes_; }
  [[nodiscard]] StationId plane_of(detail::Link link) const { return topology_.plane_of(link); }
  /// How a transfer is shared among the kinds of path.
  [[nodiscard]] std::array<detail::Piece, 3> route(GpuId source, GpuId destination, Op op, Bytes bytes,
                                                   Via via = Via::any) const {
    return topology_.pieces(source, destination, op, bytes, via);
  }

  /// Sends a store, and returns when its last request has arrived.
  Picoseconds send(const Message& message) {
    check(message);
    ports_.resize(2 * planes_.size() * gpus_);
    Picoseconds last = message.time;
    if (message.source != message.destination) {
      for (const detail::Piece& piece :
           route(message.source, message.destination, Op::store, message.bytes)) {
        last = std::max(last, send(message, piece));
      }
    }
    return last;
  }

 private:
  Picoseconds pass(StationId plane, const Message& message, detail::PacketHeader header) {
    auto& [path, tiers] = planes_[plane];
    Port* const near_ports = &ports_[2 * std::size_t{plane} * gpus_];
    Port* const far_ports = near_ports + gpus_;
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

  Picoseconds send(const Message& message, const detail::Piece& piece) {
    const Npa end = message.npa + piece.offset + piece.bytes;
    Picoseconds last;
    for (Npa npa = message.npa + piece.offset; npa < end; npa = router().boundary_after(npa)) {
      const StationId plane = piece.link == detail::Link::scale_up
                                  ? router().plane_of(message.source, message.destination, npa)
                                  : plane_of(piece.link);
      last = std::max(
          last, pass(plane, message,
                     detail::PacketHeader().with_bytes(std::min(end, router().boundary_after(npa)) - npa)));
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
  std::vector<Port> ports_;
};

}  // namespace ratsim
