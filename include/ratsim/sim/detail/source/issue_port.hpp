#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "ratsim/fabric/port.hpp"
#include "ratsim/sim/detail/network/plane.hpp"

namespace ratsim::detail {

/// With a finite `gpu.issue_bandwidth`, the one port at which a GPU's senders take turns.
class IssuePort {
 public:
  [[nodiscard]] Picoseconds free_at() const { return port_.free_at(); }

  /// Issues every request whose turn comes before the planes' `known`.
  void issue(GpuId gpu, BitsPerSecond rate, std::span<Plane> planes) {
    while (port_.free_at() < planes.front().context().known) {
      Picoseconds time = never<Picoseconds>;
      std::size_t chosen = 0;
      for (std::size_t passed = 0; passed < planes.size() && time > port_.free_at(); ++passed) {
        const std::size_t plane = (next_plane_ + passed) % planes.size();
        const Picoseconds ready =
            std::max(port_.free_at(), planes[plane].sender(gpu).next_tag_time(planes[plane].context()));
        if (ready < time) {
          time = ready;
          chosen = plane;
        }
      }
      if (time == never<Picoseconds>) {
        return;
      }
      SendContext& context = planes[chosen].context();
      Sender& sender = planes[chosen].sender(gpu);
      Packet request = sender.take_request(time, context.address_map);
      request.time = port_.pass(time, serialisation_time(request.header.bytes(), rate)) + context.path.local;
      context.request_time += request.time - time;
      sender.queue_issued(request);
      next_plane_ = chosen + 1;
    }
  }

 private:
  Port port_;
  std::size_t next_plane_ = 0;
};

}  // namespace ratsim::detail
