#pragma once

#include <algorithm>
#include <cstdint>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/fabric/detail/path.hpp"
#include "ratsim/fabric/port.hpp"
#include "ratsim/sim/detail/packet.hpp"
#include "ratsim/sim/detail/tag_pool.hpp"
#include "ratsim/sim/detail/turns.hpp"

namespace ratsim::detail {

/// What the senders of one plane share during an epoch.
struct SendContext {
  const Path& path;
  const Lane& lane;
  TimeSorter& sorter;
  /// Every start and every returning tag before this time is known.
  Picoseconds known;
  /// Requests come from the GPU's issue port rather than straight from the turns.
  bool issue_port;
  /// Round-trip time spent up to the far side of the port, summed.
  Picoseconds request_time{};
  Picoseconds reply_time{};
};

/// The outgoing side of one station or node link: turns, tags and the near port.
class Sender {
 public:
  Sender(GpuId gpu, std::uint64_t tags) : gpu_(static_cast<std::uint16_t>(gpu)), tags_(tags) {}

  void join(Picoseconds time, const Cursor& cursor) { turns_.join(time, cursor); }
  void give_back_tag(Picoseconds time) { tags_.give_back(time); }
  /// Each of these two queues is filled in order of `packet.time`, the arrival at the port.
  void queue_reply(const Outgoing& reply) { replies_.push(reply); }
  void queue_issued(const Outgoing& request) { issued_.push(request); }

  [[nodiscard]] GpuId gpu() const { return gpu_; }
  [[nodiscard]] bool idle() const {
    return !staged() && turns_.empty() && replies_.empty() && issued_.empty();
  }

  /// When the next request can take a tag, or `never` if that is not before `context.known`.
  [[nodiscard]] Picoseconds next_tag_time(SendContext& context) {
    const Picoseconds ready = turns_.next_ready();
    return ready < context.known ? std::max(ready, tags_.next_free(context.known, context.sorter))
                                 : never<Picoseconds>;
  }

  [[nodiscard]] Outgoing take_request(Picoseconds time, const Lane& lane) {
    tags_.take();
    return turns_.take(time, gpu_, lane);
  }

  /// The packet that is next to leave the port, with the time at which it does; `never` if none is staged.
  [[nodiscard]] const Packet& next() const { return next_; }
  [[nodiscard]] GpuId next_receiver() const { return next_receiver_; }
  [[nodiscard]] bool staged() const { return next_.time < never<Picoseconds>; }

  /// Replaces `next()` by the packet after it, if that one's place in the port's queue is certain.
  void stage(SendContext& context) {
    if (context.issue_port || !replies_.empty()) [[unlikely]] {
      stage_from_queues(context);
    } else {
      stage_from_turns(next_tag_time(context), context);
    }
  }

  /// No packet that is still here reaches the port before this time plus the local fabric's latency, or,
  /// if it is staged, leaves it before then. Tags that are not yet given back are left out.
  [[nodiscard]] Picoseconds next_work(const Path& path, Picoseconds issue_free) const {
    if (staged()) {
      return next_.time - path.local;
    }
    const Picoseconds queued = std::min(arrival_of(replies_), arrival_of(issued_));
    const Picoseconds tagged = turns_.empty()
                                   ? never<Picoseconds>
                                   : std::max({turns_.next_ready(), tags_.earliest_known(), issue_free});
    return queued < never<Picoseconds> ? std::min(tagged, queued - path.local) : tagged;
  }

 private:
  [[nodiscard]] static Picoseconds arrival_of(const Ring<Outgoing>& queue) {
    return queue.empty() ? never<Picoseconds> : queue.front().packet.time;
  }

  void pass_port(const Outgoing& outgoing, Picoseconds arrival, Picoseconds hold) {
    next_ = outgoing.packet;
    next_.time = port_.pass(arrival, hold);
    next_receiver_ = outgoing.receiver;
  }

  void stage_from_turns(Picoseconds tag_time, SendContext& context) {
    if (tag_time >= context.known) [[unlikely]] {
      next_.time = never<Picoseconds>;
      return;
    }
    const Outgoing request = take_request(tag_time, context.lane);
    pass_port(request, tag_time + context.path.local,
              context.path.request_hold(request.op, request.packet.bytes));
    context.request_time += next_.time - tag_time;
  }

  [[gnu::noinline]] void stage_from_queues(SendContext& context) {
    const Path& path = context.path;
    const Picoseconds tag_time = context.issue_port ? never<Picoseconds> : next_tag_time(context);
    const Picoseconds request = std::min(tag_time + path.local, arrival_of(issued_));
    const Picoseconds reply = arrival_of(replies_);
    if (std::min(request, reply) >= context.known + path.local) {
      next_.time = never<Picoseconds>;
    } else if (reply <= request) {
      pass_port(replies_.front(), reply, path.holds[replies_.front().packet.bytes]);
      replies_.pop();
      context.reply_time += next_.time - reply;
    } else if (context.issue_port) {
      pass_port(issued_.front(), request,
                path.request_hold(issued_.front().op, issued_.front().packet.bytes));
      issued_.pop();
      context.request_time += next_.time - request;
    } else {
      stage_from_turns(tag_time, context);
    }
  }

  Packet next_{.time = never<Picoseconds>};
  std::uint16_t next_receiver_ = 0;
  std::uint16_t gpu_;
  Port port_;
  TagPool tags_;
  Turns turns_;
  Ring<Outgoing> replies_;
  Ring<Outgoing> issued_;
};

}  // namespace ratsim::detail
