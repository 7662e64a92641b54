#pragma once

#include <algorithm>
#include <cstdint>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/fabric/detail/path.hpp"
#include "ratsim/fabric/port.hpp"
#include "ratsim/sim/detail/network/packet.hpp"
#include "ratsim/sim/detail/source/round_robin_arbiter.hpp"
#include "ratsim/sim/detail/source/tag_pool.hpp"

namespace ratsim::detail {

/// What the senders of one plane share during an epoch.
struct SendContext {
  Path path;
  PlaneAddressMap address_map;
  TagSorter* sorter = nullptr;
  /// Every start and every returning tag before this time is known.
  Picoseconds known{};
  /// Requests come from the GPU's issue port rather than straight from the turns.
  bool issue_port = false;
  bool short_cuts = true;
  /// Round-trip time spent up to the far side of the port, summed.
  Picoseconds request_time{};
  Picoseconds reply_time{};
  /// And by requests in the tiers.
  Picoseconds tier_time{};
  /// How often two short cuts were taken.
  std::uint64_t steady_requests = 0;
  std::uint64_t prepayments = 0;
};

/// The outgoing side of one station or node link: turns, tags and the near port.
class alignas(64) Sender {
 public:
  Sender(GpuId gpu, std::uint64_t tags) : gpu_(gpu), tags_(tags) {}

  void join(Picoseconds time, const Cursor& cursor, const PlaneAddressMap& address_map) {
    arbiter_.join(time, cursor, address_map);
    tags_.promise(address_map.fewest_requests(cursor.end - cursor.npa) * cursor.transfers());
  }
  void give_back_tag(Picoseconds time, Picoseconds known) {
    if (tags_.full() && arbiter_.empty()) [[unlikely]] {
      tags_.forget_before(known);
    }
    tags_.give_back(time);
  }
  void give_back_tags(const TagRun& run) { tags_.give_back(run); }
  /// Each of these two queues is filled in order of `time`, the arrival at the port.
  void queue_reply(const Packet& reply) { replies_.push(reply); }
  void queue_issued(const Packet& request) { issued_.push(request); }

  [[nodiscard]] GpuId gpu() const { return gpu_; }
  [[nodiscard]] bool idle() const {
    return !staged() && arbiter_.empty() && replies_.empty() && issued_.empty();
  }

  /// When the next request can take a tag, or `never` if that is not before `context.known`.
  [[nodiscard]] Picoseconds next_tag_time(SendContext& context) {
    const Picoseconds ready = arbiter_.next_ready();
    if (ready >= context.known) {
      return never<Picoseconds>;
    }
    refill_tags(context);
    return tags_.ready() ? std::max(ready, tags_.front()) : never<Picoseconds>;
  }

  /// `time` is `next_tag_time` or later.
  [[nodiscard]] Packet take_request(Picoseconds time, const PlaneAddressMap& address_map) {
    tags_.pop(1);
    arbiter_.admit(time, address_map);
    return arbiter_.take(gpu_, address_map);
  }

  /// The packet that is next to leave the port, with the time at which it does; `never` if none is staged.
  [[nodiscard]] const Packet& next() const { return next_; }
  [[nodiscard]] bool staged() const { return next_.time < never<Picoseconds>; }

  /// Replaces `next()` by the packet after it, if that one's place in the port's queue is certain.
  [[gnu::noinline]] void stage(SendContext& context) {
    const Path& path = context.path;
    const Picoseconds tag_time = context.issue_port ? never<Picoseconds> : next_tag_time(context);
    const Picoseconds request = std::min(tag_time + path.local, arrival_of(issued_));
    const Picoseconds reply = arrival_of(replies_);
    if (std::min(request, reply) >= context.known + path.local) {
      next_.time = never<Picoseconds>;
    } else if (reply <= request) {
      context.reply_time += pass_port(replies_.front(), reply, path) - reply;
      replies_.pop();
    } else if (context.issue_port) {
      context.request_time += pass_port(issued_.front(), request, path) - request;
      issued_.pop();
    } else {
      context.request_time +=
          pass_port(take_request(tag_time, context.address_map), request, path) - tag_time;
    }
  }

  /// Appends the packets that leave before `end`, and stages the one after them.
  void send_before(Picoseconds end, SendContext& context, Buffer<Packet>& out) {
    while (next_.time < end) {
      out.append().assign(next_.time, next_);
      if (!send_requests(end, context, out)) {
        stage(context);
      }
    }
  }

  /// How many requests can follow the staged packet back to back, as far as tags, joins and replies go.
  [[nodiscard]] std::uint64_t steady_requests(SendContext& context) {
    const Picoseconds in_time = next_.time - context.path.local;
    if (!in_plain_turns(context) || arbiter_.last_join() > in_time) {
      return 0;
    }
    if (arbiter_.all_full()) {
      prepay_tags(context);
    }
    refill_tags(context);
    return tags_.free_by(in_time);
  }

  /// Those requests are cut straight from the turns. The tags and the port wait for `finish_steady`.
  [[nodiscard]] RoundRobinArbiter& arbiter() { return arbiter_; }

  /// Accounts for `count` full requests after the staged packet, and stages the packet after them.
  void finish_steady(std::uint64_t count, SendContext& context) {
    const Picoseconds hold = context.path.full_hold();
    context.request_time +=
        tags_.pop_many(count, arbiter_.last_join(), next_.time) + hold * (count * (count + 1) / 2);
    port_.pass(next_.time, hold * count);
    context.steady_requests += count;
    stage(context);
  }

  /// No packet that is still here reaches the port before this time plus the local fabric's latency, or,
  /// if it is staged, leaves it before then. Tags that are not yet given back are left out.
  [[nodiscard]] Picoseconds next_work(const Path& path, Picoseconds issue_free) const {
    if (staged()) {
      return next_.time - path.local;
    }
    const Picoseconds queued = std::min(arrival_of(replies_), arrival_of(issued_));
    const Picoseconds tagged = arbiter_.empty()
                                   ? never<Picoseconds>
                                   : std::max({arbiter_.next_ready(), tags_.earliest_known(), issue_free});
    return queued < never<Picoseconds> ? std::min(tagged, queued - path.local) : tagged;
  }

 private:
  [[nodiscard]] static Picoseconds arrival_of(const Ring<Packet>& queue) {
    return queue.empty() ? never<Picoseconds> : queue.front().time;
  }

  /// Nothing but the active transfers competes for the port.
  [[nodiscard]] bool in_plain_turns(const SendContext& context) const {
    return arbiter_.settled() && replies_.empty() && !context.issue_port;
  }

  void refill_tags(SendContext& context) {
    if (!tags_.ready()) {
      prepay_tags(context);
    }
    if (!tags_.ready()) {
      tags_.sort_before(context.known, *context.sorter);
    }
  }

  // Tags that are back before the port is free hold nothing up, so their order matters only to a transfer
  // that joins or a reply that queues between them.
  void prepay_tags(SendContext& context) {
    if (context.short_cuts && in_plain_turns(context) && arbiter_.last_join() < context.known) {
      const Slack slack{arbiter_.last_join(), port_.free_at() - context.path.local,
                        arbiter_.all_full() ? context.path.full_hold() : 0_ps};
      const Picoseconds prepaid = tags_.prepay(context.known, slack, *context.sorter);
      context.request_time -= prepaid;
      context.prepayments += prepaid > 0_ps ? 1U : 0U;
    }
  }

  [[gnu::always_inline]] Picoseconds pass_port(Packet packet, Picoseconds arrival, const Path& path) {
    const Picoseconds leaves = port_.pass(arrival, path.hold(packet.header));
    next_.assign(leaves, packet);
    return leaves;
  }

  /// The loop of `send_before` while the active transfers have the port to themselves. Returns whether it has
  /// staged a packet.
  [[gnu::noinline]] bool send_requests(Picoseconds end, SendContext& context, Buffer<Packet>& out) {
    constexpr std::size_t most = 64;
    const Picoseconds joined = arbiter_.last_join();
    const Picoseconds until = earlier(context.known, arbiter_.next_join());
    TagPool::Ready tags = tags_.ready_ones();
    if (!replies_.empty() || context.issue_port || joined >= until || !tags.any_before(until)) {
      return false;
    }
    const PlaneAddressMap address_map = context.address_map;
    const Picoseconds* const holds = context.path.holds.get();
    const Picoseconds local = context.path.local;
    Packet* const first = out.room_for(most);
    Packet* place = first;
    Port port = port_;
    Picoseconds spent;
    arbiter_.take_while(gpu_, address_map, [&](Npa npa, PacketHeader header) {
      const Picoseconds tag_time = later(joined, tags.take());
      const Picoseconds leaves = port.pass(tag_time + local, holds[header.size_class()]);
      spent += leaves - tag_time;
      *place++ = {leaves, npa, header};
      return leaves < end && place != first + most && tags.any_before(until);
    });
    if (place == first) {
      return false;
    }
    tags_.pop(static_cast<std::uint64_t>(place - first));
    port_ = port;
    context.request_time += spent;
    --place;
    next_.assign(place->time, *place);
    out.end_at(place);
    return true;
  }

  Packet next_{.time = never<Picoseconds>};
  GpuId gpu_;
  Port port_;
  TagPool tags_;
  RoundRobinArbiter arbiter_;
  Ring<Packet> replies_;
  Ring<Packet> issued_;
};

}  // namespace ratsim::detail
