#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/sim/detail/lane.hpp"
#include "ratsim/sim/detail/packet.hpp"

namespace ratsim::detail {

/// What one station has left to send of one transfer.
struct Cursor {
  Npa npa{};
  Npa end{};
  Label label{};
};

/// A station's transfers, served one request each in turn. Tags are taken as early as the rules say, but
/// worked out only when the port is ready for the request, so transfers that start later wait apart until
/// the tags have caught up with them.
class Turns {
 public:
  [[nodiscard]] bool empty() const { return active_.empty() && joining_.empty(); }
  /// There is work, and the next request does not depend on when its tag is free.
  [[nodiscard]] bool settled() const { return !active_.empty() && joining_.empty(); }

  /// Transfers come in the order in which they join, and later than every tag taken so far.
  void join(Picoseconds time, const Cursor& cursor) {
    if (joining_.empty() && (active_.empty() || time == last_join_)) {
      last_join_ = time;
      active_.push(cursor);
    } else {
      joining_.push({time, cursor});
    }
  }

  [[nodiscard]] Picoseconds last_join() const { return last_join_; }

  /// When the next request could go, given a tag.
  [[nodiscard]] Picoseconds next_ready() const {
    if (!active_.empty()) {
      return last_join_;
    }
    return joining_.empty() ? never<Picoseconds> : joining_.front().time;
  }

  /// Lets in the transfers that have started by `time`.
  void admit(Picoseconds time) {
    for (; !joining_.empty() && joining_.front().time <= time; joining_.pop()) {
      last_join_ = joining_.front().time;
      active_.push(joining_.front().cursor);
    }
  }

  /// Cuts the next request. Its time is left to the caller.
  [[nodiscard, gnu::always_inline]] Packet take(GpuId gpu, const Lane& lane) {
    const Npa npa = active_.front().npa;
    const Npa end = active_.front().end;
    const Label label = active_.front().label;
    const Npa boundary = lane.boundary_after(npa);
    const Npa next = lane.next(gpu, label.peer(), boundary);
    if (next.value() < end.value()) [[likely]] {
      active_.rotate() = {.npa = next, .end = end, .label = label};
      return {.npa = npa, .label = label.with_bytes(boundary - npa)};
    }
    active_.pop();
    return {.npa = npa, .label = label.with_bytes(std::min(boundary - npa, end - npa))};
  }

  /// Like `take` for settled turns, but only if the request has the full size and carries its payload.
  template <std::invocable<Npa, Label> Send>
  [[gnu::always_inline]] bool take_full(GpuId gpu, const Lane& lane, Send&& send) {
    const Npa npa = active_.front().npa;
    const Npa end = active_.front().end;
    const Label label = active_.front().label;
    if (!lane.starts_request(npa) || label.is_load()) [[unlikely]] {
      return false;
    }
    const Npa boundary = npa + lane.request_size();
    if (const Npa next = lane.next(gpu, label.peer(), boundary); next.value() < end.value()) [[likely]] {
      active_.rotate() = {.npa = next, .end = end, .label = label};
    } else if (boundary <= end && active_.size() > 1) {
      active_.pop();
    } else {
      return false;
    }
    send(npa, label.with_bytes(lane.request_size()));
    return true;
  }

  [[nodiscard]] std::size_t transfers() const { return active_.size(); }

  /// How many times every transfer can move on by `stride` and still have something left.
  [[nodiscard]] std::uint64_t whole_periods(Bytes stride) const {
    Bytes least = active_.front().end - active_.front().npa;
    for (std::size_t at = 1; at < active_.size(); ++at) {
      least = earlier(least, active_[at].end - active_[at].npa);
    }
    return (least - 1_B) / stride;
  }

  void skip(Bytes distance) {
    for (std::size_t at = 0; at < active_.size(); ++at) {
      active_[at].npa = active_[at].npa + distance;
    }
  }

 private:
  struct Joining {
    Picoseconds time;
    Cursor cursor;
  };

  Picoseconds last_join_{};
  Ring<Cursor> active_;
  Ring<Joining> joining_;
};

}  // namespace ratsim::detail
