#pragma once

#include <algorithm>
#include <cstdint>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/fabric/router.hpp"
#include "ratsim/sim/detail/packet.hpp"

namespace ratsim::detail {

/// What one station has left to send of one transfer.
struct Cursor {
  Npa npa{};
  Npa end{};
  std::uint32_t flow = 0;
  std::uint16_t receiver = 0;
  Op op = Op::store;
};

struct Joining {
  Picoseconds time{};
  Cursor cursor{};
};

/// Which addresses of a transfer go through one plane.
class Lane {
 public:
  /// Plane number `router.stations()` stands for the node links.
  Lane(const Router& router, StationId plane)
      : router_(router),
        plane_(plane),
        takes_all_(plane == router.stations()),
        hashed_(!takes_all_ && router.routing() == Routing::hash),
        gap_(takes_all_ || router.routing() == Routing::pair
                 ? 0_B
                 : router.request_size() * (router.stations() - 1)) {}

  [[nodiscard]] Npa boundary_after(Npa npa) const { return router_.boundary_after(npa); }

  [[nodiscard]] Npa first(GpuId source, GpuId destination, Npa from) const {
    return takes_all_ ? from : router_.first_through(plane_, source, destination, from);
  }

  /// The next address after a request of this plane that ends at `boundary`.
  [[nodiscard]] Npa next(GpuId source, GpuId destination, Npa boundary) const {
    return hashed_ ? next_hashed(source, destination, boundary) : boundary + gap_;
  }

 private:
  [[nodiscard, gnu::noinline]] Npa next_hashed(GpuId source, GpuId destination, Npa boundary) const {
    return first(source, destination, boundary);
  }

  Router router_;
  StationId plane_;
  bool takes_all_;
  bool hashed_;
  Bytes gap_;
};

/// A station's transfers, served one request each in turn. Tags are taken as early as the rules say, but
/// worked out only when the port is ready for the request, so this keeps a time of its own, behind the pod's.
class Turns {
 public:
  [[nodiscard]] bool empty() const { return active_.empty() && joining_.empty(); }

  /// Transfers come in the order in which they join.
  void join(Picoseconds time, const Cursor& cursor) {
    if (joining_.empty() && (active_.empty() || time <= now_)) {
      now_ = std::max(now_, time);
      active_.push(cursor);
    } else {
      joining_.push({time, cursor});
    }
  }

  /// When the next request could go, given a tag.
  [[nodiscard]] Picoseconds next_ready() const {
    if (!active_.empty()) [[likely]] {
      return now_;
    }
    return joining_.empty() ? never<Picoseconds> : std::max(now_, joining_.front().time);
  }

  /// Cuts the next request at `time`, which is `next_ready()` or later.
  [[nodiscard]] Outgoing take(Picoseconds time, std::uint16_t gpu, const Lane& lane) {
    now_ = time;
    if (!joining_.empty()) [[unlikely]] {
      admit();
    }
    const Cursor cursor = active_.front();
    const Npa boundary = lane.boundary_after(cursor.npa);
    const Npa next = lane.next(gpu, cursor.receiver, boundary);
    if (next < cursor.end) [[likely]] {
      active_.rotate({.npa = next,
                      .end = cursor.end,
                      .flow = cursor.flow,
                      .receiver = cursor.receiver,
                      .op = cursor.op});
    } else {
      active_.pop();
    }
    const auto bytes =
        static_cast<std::uint16_t>(std::min(boundary.value(), cursor.end.value()) - cursor.npa.value());
    return {.packet = {.time = time, .npa = cursor.npa, .flow = cursor.flow, .sender = gpu, .bytes = bytes},
            .receiver = cursor.receiver,
            .op = cursor.op};
  }

 private:
  [[gnu::noinline]] void admit() {
    for (; !joining_.empty() && joining_.front().time <= now_; joining_.pop()) {
      active_.push(joining_.front().cursor);
    }
  }

  Picoseconds now_{};
  Ring<Cursor> active_;
  Ring<Joining> joining_;
};

}  // namespace ratsim::detail
