#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/sim/detail/network/packet.hpp"
#include "ratsim/sim/detail/source/plane_address_map.hpp"

namespace ratsim::detail {

/// What one station has left to send of one transfer, or of a *group*: transfers that started together with
/// the same operation and range for different GPUs. Those share one list of headers over all planes, so an
/// All-to-All needs no cursor for each source, destination and station.
struct Cursor {
  Npa npa{};
  Npa end{};
  /// For a group, the flow's place holds the number of its list.
  PacketHeader header{};
  /// The members of a group; a lone transfer has none.
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  [[nodiscard]] std::uint32_t transfers() const { return std::max(1U, last - first); }
};

/// A station's transfers, served one request each in turn. Tags are taken as early as the rules say, but
/// worked out only when the port is ready for the request, so transfers that start later wait apart until
/// the tags have caught up with them.
class RoundRobinArbiter {
 public:
  [[nodiscard]] bool empty() const { return active_.empty() && joining_.empty(); }

  /// There is work, and the next request does not depend on when its tag is free.
  [[nodiscard]] bool settled() const { return !active_.empty() && joining_.empty(); }

  /// Transfers come in the order in which they join, and later than every tag taken so far.
  void join(Picoseconds time, const Cursor& cursor, const PlaneAddressMap& address_map) {
    if (joining_.empty() && (active_.empty() || time == last_join_)) {
      activate(time, cursor, address_map);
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
  void admit(Picoseconds time, const PlaneAddressMap& address_map) {
    for (; !joining_.empty() && joining_.front().time <= time; joining_.pop()) {
      activate(joining_.front().time, joining_.front().cursor, address_map);
    }
  }

  /// Cuts the next request. Its time is left to the caller.
  [[nodiscard, gnu::always_inline]] Packet take(GpuId gpu, const PlaneAddressMap& address_map) {
    const Npa npa = active_.front().npa;
    const Npa end = active_.front().end;
    const PacketHeader header = next_label(address_map);
    const Npa boundary = address_map.boundary_after(npa);
    pass_turn(address_map.next(gpu, header.peer(), boundary));
    return {.npa = npa, .header = header.with_bytes(earlier(boundary - npa, end - npa))};
  }

  /// Like `take` for settled turns, but only if the request has the full size and carries its payload.
  template <std::invocable<Npa, PacketHeader> Send>
  [[gnu::always_inline]] bool take_full(GpuId gpu, const PlaneAddressMap& address_map, Send&& send) {
    const Npa npa = active_.front().npa;
    const Npa end = active_.front().end;
    const PacketHeader header = next_label(address_map);
    const Npa boundary = npa + address_map.request_size();
    const Npa next = address_map.next(gpu, header.peer(), boundary);
    if (!address_map.starts_request(npa) || header.is_load() ||
        (next.value() >= end.value() && (boundary > end || transfers_ == 1))) [[unlikely]] {
      return false;
    }
    pass_turn(next);
    send(npa, header.with_bytes(address_map.request_size()));
    return true;
  }

  /// After a `take_full`: the members of its group that follow it, but for the last. They are as full, and
  /// have its address.
  [[nodiscard]] std::span<const PacketHeader> rest_of_group(const PlaneAddressMap& address_map) const {
    const Cursor& front = active_.front();
    return served_ == 0 ? std::span<const PacketHeader>()
                        : address_map.members(front.header.flow())
                              .first(front.last - 1)
                              .subspan(front.first + served_);
  }

  /// Some of those have been sent.
  void pass_members(std::uint32_t count, const PlaneAddressMap& address_map) {
    const Cursor& front = active_.front();
    served_ += count;
    transfers_ -= address_map.next(0, 0, front.npa + address_map.request_size()) >= front.end ? count : 0;
  }

  /// Whether each request of the active transfers is sure to have the full size and to carry its payload.
  [[nodiscard]] bool all_full() const { return all_full_; }

  [[nodiscard]] std::size_t transfers() const { return transfers_; }

  /// How many times every transfer can move on by `stride` and still have something left.
  [[nodiscard]] std::uint64_t whole_periods(Bytes stride) const {
    Bytes least = active_.front().end - active_.front().npa;
    if (served_ > 0) {
      least = least > stride ? least - stride : 1_B;
    }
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

  [[nodiscard, gnu::always_inline]] PacketHeader next_label(const PlaneAddressMap& address_map) const {
    const Cursor& front = active_.front();
    return front.last == 0 ? front.header : address_map.members(front.header.flow())[front.first + served_];
  }

  [[gnu::always_inline]] void pass_turn(Npa next) {
    const Cursor front = active_.front();
    const bool ends = next.value() >= front.end.value();
    transfers_ -= ends ? 1 : 0;
    if (front.first + ++served_ < front.last) {
      return;
    }
    served_ = 0;
    if (ends) [[unlikely]] {
      active_.pop();
    } else {
      active_.rotate() = {next, front.end, front.header, front.first, front.last};
    }
  }

  /// The members of a group that have had their turn stand before the newcomer, and the others will come
  /// behind it.
  void activate(Picoseconds time, const Cursor& cursor, const PlaneAddressMap& address_map) {
    if (served_ > 0) {
      Cursor served = active_.front();
      served.last = active_[0].first += std::exchange(served_, 0);
      served.npa = address_map.next(0, 0, address_map.boundary_after(served.npa));
      if (served.npa < served.end) {
        active_.push(served);
      }
    }
    all_full_ = (all_full_ || active_.empty()) && !cursor.header.is_load() &&
                address_map.starts_request(cursor.npa) && address_map.starts_request(cursor.end);
    last_join_ = time;
    transfers_ += cursor.transfers();
    active_.push(cursor);
  }

  Picoseconds last_join_{};
  std::uint32_t served_ = 0;  // of the front group
  std::uint32_t transfers_ = 0;
  bool all_full_ = true;
  Ring<Cursor> active_;
  Ring<Joining> joining_;
};

}  // namespace ratsim::detail
