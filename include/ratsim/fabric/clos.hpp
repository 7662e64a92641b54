#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/fabric/detail/path.hpp"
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

/// The single-level Clos as a function: the way from a source to the destination's stations, for a host
/// that models the rest. Ports serve messages in the order of the calls. Tags and credits need the
/// destination's side, so they are in `Pod`.
class Clos {
 public:
  Clos(const Config& config, GpuId gpus)
      : gpus_(detail::checked_gpus(gpus)),
        router_(config),
        remote_(detail::Path::between_nodes(config)),
        node_(detail::Path::inside_node(config)),
        near_ports_(std::size_t{gpus} * (router_.stations() + 1)),
        far_ports_(near_ports_.size()) {}

  [[nodiscard]] const Router& router() const { return router_; }

  /// Sends a store, and returns when its last request has arrived.
  Picoseconds send(const Message& message) {
    check(message);
    if (message.source == message.destination) {
      return message.time;
    }
    const bool inside = router_.same_node(message.source, message.destination);
    const detail::Path& path = inside ? node_ : remote_;
    const Npa end = message.npa + message.bytes;
    Picoseconds last = message.time;
    for (Npa npa = message.npa; npa < end; npa = router_.boundary_after(npa)) {
      const std::size_t plane =
          inside ? router_.stations() : router_.station_of(message.source, message.destination, npa);
      const Picoseconds hold =
          path.hold(detail::Label().with_bytes(std::min(end, router_.boundary_after(npa)) - npa));
      const Picoseconds sent =
          near_ports_[plane * gpus_ + message.source].pass(message.time + path.local, hold);
      const Picoseconds switched =
          far_ports_[plane * gpus_ + message.destination].pass(sent + path.to_far_port, hold);
      last = std::max(last, switched + path.from_far_port);
      detail::check_time(last);
    }
    return last;
  }

 private:
  void check(const Message& message) const {
    detail::check_gpu(message.source, gpus_);
    detail::check_gpu(message.destination, gpus_);
    detail::check_time(message.time);
    detail::check_npa_range(message.npa, message.bytes);
  }

  GpuId gpus_;
  Router router_;
  detail::Path remote_;
  detail::Path node_;
  std::vector<Port> near_ports_;
  std::vector<Port> far_ports_;
};

}  // namespace ratsim
