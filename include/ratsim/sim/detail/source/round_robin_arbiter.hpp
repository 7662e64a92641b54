#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <utility>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/sim/detail/network/packet.hpp"
#include "ratsim/sim/detail/source/cursor.hpp"
#include "ratsim/sim/detail/source/plane_address_map.hpp"

namespace ratsim::detail {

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

  /// The next turns, and the places at the back that they go to.
  void prefetch(std::size_t turns) const {
    for (std::size_t at = 0; at < std::min(active_.size(), turns); at += 64 / sizeof(Cursor)) {
      prefetch_after(active_[at], 0);
      prefetch_after(active_[active_.size() + at], 0);
    }
  }

  [[nodiscard]] Picoseconds last_join() const { return last_join_; }

  /// When the next request could go, given a tag.
  [[nodiscard]] Picoseconds next_ready() const {
    if (!active_.empty()) {
      return last_join_;
    }
    return next_join();
  }

  /// Lets in the transfers that have started by `time`.
  void admit(Picoseconds time, const PlaneAddressMap& address_map) {
    for (; !joining_.empty() && joining_.front().time <= time; joining_.pop()) {
      activate(joining_.front().time, joining_.front().cursor, address_map);
    }
  }

  /// When the next of the transfers that wait apart starts.
  [[nodiscard]] Picoseconds next_join() const {
    return joining_.empty() ? never<Picoseconds> : joining_.front().time;
  }

  /// Cuts the requests of the active transfers in turn, until `send` returns false or none is left.
  template <std::predicate<Npa, PacketHeader> Send>
  [[gnu::always_inline]] void take_while(GpuId gpu, const PlaneAddressMap& address_map, Send&& send) {
    for (bool more = true; more && !active_.empty();) {
      const Cursor front = active_.front();
      if (front.last > 0) {
        more = take_members(front, address_map, send);
        continue;
      }
      const Npa boundary = address_map.boundary_after(front.npa);
      const Npa next = address_map.next(gpu, front.header.peer(), boundary);
      // By arithmetic, as the end of a short transfer could not be predicted.
      const std::uint32_t ends = next.value() >= front.end.value() ? 1 : 0;
      active_.rotate() = {next, front.end, front.header};
      active_.drop_back(ends);
      transfers_ -= ends;
      more = send(front.npa, front.header.with_bytes(earlier(boundary - front.npa, front.end - front.npa)));
    }
  }

  /// Cuts the next request. Its time is left to the caller.
  [[nodiscard, gnu::noinline]] Packet take(GpuId gpu, const PlaneAddressMap& address_map) {
    Packet request;
    take_while(gpu, address_map, [&](Npa npa, PacketHeader header) {
      request = {.npa = npa, .header = header};
      return false;
    });
    return request;
  }

  /// Like `take` for settled turns, but only if the request has the full size and carries its payload.
  template <std::invocable<Npa, PacketHeader> Send>
  [[gnu::always_inline]] bool take_full(GpuId gpu, const PlaneAddressMap& address_map, Send&& send) {
    const auto [npa, end, header] = next_turn(address_map);
    const Npa boundary = npa + address_map.request_size();
    const Npa next = address_map.next(gpu, header.peer(), boundary);
    if (!address_map.starts_request(npa) || header.is_load() || npa >= end ||
        (next.value() >= end.value() && (boundary > end || transfers_ == 1))) [[unlikely]] {
      return false;
    }
    static_cast<void>(take(gpu, address_map));
    send(npa, header.with_bytes(address_map.request_size()));
    return true;
  }

  /// After a `take_full`: the members of its group that follow it, but for the last. They are as full, and
  /// have its address.
  [[nodiscard]] std::span<const PacketHeader> rest_of_group(const PlaneAddressMap& address_map) const {
    const Cursor& front = active_.front();
    return served_ == 0 || front.is_scatter() ? std::span<const PacketHeader>()
                                              : std::span(address_map.group(front.group()).members)
                                                    .first(front.last - 1)
                                                    .subspan(front.first + served_);
  }

  /// Some of those have been sent.
  void pass_members(std::uint32_t count, const PlaneAddressMap& address_map) {
    const Cursor& front = active_.front();
    served_ += count;
    transfers_ -= address_map.next_in_stripe(front.npa + address_map.request_size()) >= front.end ? count : 0;
  }

  /// Whether each request of the active transfers is sure to have the full size and to carry its payload.
  [[nodiscard]] bool all_full() const { return all_full_; }

  /// Whether a round is one plain group or a few lone transfers.
  [[nodiscard]] bool simple() const {
    return active_.empty() || (active_.size() <= 2 && !active_.front().is_scatter());
  }

  [[nodiscard]] std::size_t transfers() const { return transfers_; }

  /// How many times every transfer can move on by `stride` and still have something left.
  [[nodiscard]] std::uint64_t whole_periods(Bytes stride) const {
    const auto left = [](const Cursor& cursor) {
      return cursor.npa < cursor.end ? cursor.end - cursor.npa : 1_B;
    };
    Bytes least = left(active_.front());
    if (served_ > 0) {
      least = least > stride ? least - stride : 1_B;
    }
    for (std::size_t at = 1; at < active_.size(); ++at) {
      least = earlier(least, left(active_[at]));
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

  /// What is left of the transfer whose turn it is.
  struct Turn {
    Npa npa;
    Npa end;
    PacketHeader header;
  };

  [[nodiscard, gnu::always_inline]] Turn next_turn(const PlaneAddressMap& address_map) const {
    const Cursor& front = active_.front();
    return front.last == 0
               ? Turn{front.npa, front.end, front.header}
               : turn_of(front, address_map.group(front.group()), front.first + served_, address_map);
  }

  [[nodiscard, gnu::always_inline]] static Turn turn_of(const Cursor& cursor, const TransferGroup& group,
                                                        std::uint32_t member,
                                                        const PlaneAddressMap& address_map) {
    if (!cursor.is_scatter()) {
      return {cursor.npa, cursor.end, group.members[member]};
    }
    const Npa start = group.starts[member];
    return {address_map.in_round(start, cursor.npa - Npa{}), start + group.size, group.members[member]};
  }

  /// Serves the rest of the front group's round. Returns whether `send` wants more.
  template <std::predicate<Npa, PacketHeader> Send>
  [[gnu::always_inline]] bool take_members(const Cursor& front, const PlaneAddressMap& address_map,
                                           Send& send) {
    const TransferGroup& group = address_map.group(front.group());
    std::uint32_t member = front.first + served_;
    std::uint32_t ended = 0;
    bool some_go_on = some_go_on_;
    bool more = true;
    for (; member < front.last; ++member) {
      const auto [npa, end, header] = turn_of(front, group, member, address_map);
      // In a scatter's last rounds, some members have ended.
      if (npa.value() >= end.value()) [[unlikely]] {
        continue;
      }
      if (!more) {
        break;
      }
      const Npa boundary = address_map.boundary_after(npa);
      const bool ends = address_map.next_in_stripe(boundary).value() >= end.value();
      ended += ends ? 1 : 0;
      some_go_on |= !ends;
      more = send(npa, header.with_bytes(earlier(boundary - npa, end - npa)));
    }
    transfers_ -= ended;
    served_ = member < front.last ? member - front.first : 0;
    some_go_on_ = member < front.last && some_go_on;
    if (member < front.last) {
      group.prefetch(member);
    } else if (some_go_on) {
      active_.rotate() = {next_round(front, address_map), front.end, front.header, front.first, front.last};
    } else {
      active_.pop();
    }
    return more;
  }

  [[nodiscard]] static Npa next_round(const Cursor& group, const PlaneAddressMap& address_map) {
    return address_map.next_in_stripe(address_map.boundary_after(group.npa));
  }

  /// The members of a group that have had their turn stand before the newcomer, and the others will come
  /// behind it.
  void activate(Picoseconds time, const Cursor& cursor, const PlaneAddressMap& address_map) {
    if (served_ > 0) {
      Cursor served = active_.front();
      served.last = active_[0].first += std::exchange(served_, 0);
      served.npa = next_round(served, address_map);
      if (std::exchange(some_go_on_, false)) {
        active_.push(served);
      }
    }
    all_full_ = (all_full_ || active_.empty()) && !cursor.header.is_load() &&
                (cursor.is_scatter()
                     ? address_map.group(cursor.group()).whole_requests
                     : address_map.starts_request(cursor.npa) && address_map.starts_request(cursor.end));
    last_join_ = time;
    transfers_ += cursor.transfers();
    active_.push(cursor);
  }

  Picoseconds last_join_{};
  std::uint32_t served_ = 0;  // of the front group
  std::uint32_t transfers_ = 0;
  /// Of those that were served. A cursor stays only while a member needs it, since its list may go then.
  bool some_go_on_ = false;
  bool all_full_ = true;
  Ring<Cursor> active_;
  Ring<Joining> joining_;
};

}  // namespace ratsim::detail
