#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ratsim/core/clock.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/sim/detail/arrival_order.hpp"
#include "ratsim/sim/detail/flows.hpp"
#include "ratsim/sim/detail/issue_port.hpp"
#include "ratsim/sim/detail/plane.hpp"
#include "ratsim/sim/observer.hpp"
#include "ratsim/sim/pod_stats.hpp"

namespace ratsim::detail {

/// Carries transfers through the planes and the MMUs, in epochs rather than event by event.
///
/// All times that steer epochs are on the senders' scale: work at a later stage counts as that much earlier
/// as the fixed latencies that lead to it. Nothing that is pending can come back to a sender, a credit or a
/// dependent step sooner than `lookahead()` on that scale, so an epoch of that length runs each stage as one
/// batch.
template <MmuPolicy Policy, RequestObserver Observer>
class Network {
 public:
  Network(const Config& config, GpuId gpus, bool free_translation, Observer observer)
      : clock_(checked_clock(config)),
        router_(config),
        mmus_(checked_gpus(gpus), LinkMMU<Policy>(checked_table_total(config, gpus))),
        translating_(gpus),
        free_translation_(free_translation),
        issue_rate_(checked_rate("gpu.issue_bandwidth", config.gpu.issue_bandwidth)),
        issue_ports_(gpus),
        inboxes_(gpus),
        observer_(std::move(observer)) {
    for (StationId station = 0; station < router_.stations(); ++station) {
      planes_.emplace_back(Path::between_nodes(config), Lane(router_, station), gpus);
    }
    planes_.emplace_back(Path::inside_node(config), Lane(router_, router_.stations()), gpus);
  }

  [[nodiscard]] LinkMMU<Policy>& mmu(GpuId gpu) { return mmus_[gpu]; }
  [[nodiscard]] const LinkMMU<Policy>& mmu(GpuId gpu) const { return mmus_[gpu]; }
  [[nodiscard]] std::vector<Notice>& notices() { return flows_.notices(); }
  [[nodiscard]] std::uint64_t requests_served() const {
    return stats_.remote_requests + stats_.node_requests;
  }

  /// The earliest pending work; `never` if there is none.
  [[nodiscard]] Picoseconds next_work() const { return next_work_; }
  [[nodiscard]] Picoseconds lookahead() const { return lookahead_; }

  /// Shortens the lookahead to the quickest feedback that this transfer can cause. Call it before `start`.
  void expect(const Transfer& transfer) {
    const Path& path = (inside_node(transfer) ? planes_.back() : planes_.front()).path();
    Picoseconds quickest =
        path.local + path.wire() + path.local + (transfer.op == Op::store ? path.memory : 0_ps);
    if (path.credits) {
      quickest = std::min(quickest, 2 * path.from_far_port);
    }
    // Every way back passes a port, which takes a picosecond at least.
    lookahead_ = std::min(lookahead_, quickest + 1_ps);
  }

  /// A source's transfers come in the order in which they join, and none before the last epoch's end.
  void start(Picoseconds time, std::uint32_t step, const Transfer& transfer) {
    const std::uint32_t flow = flows_.open(step, transfer);
    const std::span<Plane> planes(planes_);
    for (Plane& plane : inside_node(transfer) ? planes.last(1) : planes.first(router_.stations())) {
      plane.join(time, flow, transfer);
    }
    stats_.bytes += transfer.bytes - transfer.flag_bytes;
    stats_.flag_bytes += transfer.flag_bytes;
  }

  /// Every transfer that starts before `end` must have been started.
  void run_epoch(Picoseconds end) {
    check_time(end);
    std::vector<SendContext> contexts;
    contexts.reserve(planes_.size());
    for (const Plane& plane : planes_) {
      contexts.push_back(plane.context(end, sorter_, issue_rate_.has_value()));
    }
    for (GpuId gpu = 0; issue_rate_ && gpu < issue_ports_.size(); ++gpu) {
      issue_ports_[gpu].issue(gpu, *issue_rate_, planes_, contexts);
    }
    for (StationId station = 0; station < router_.stations(); ++station) {
      run_switch_plane(station, contexts[station]);
    }
    run_node_plane(contexts.back());
    translating_.for_each([&](GpuId gpu) {
      mmus_[gpu].advance(first_unknown_arrival(end),
                         [&](const Completion& completion) { translated(gpu, completion); });
      if (mmus_[gpu].idle()) {
        translating_.erase(gpu);
      }
    });
    if (stats_.round_trips.total() > never<Picoseconds>) {
      throw InputError("the run is too long: its round trips add up to more than 2^62 ps");
    }
    next_work_ = find_next_work(end);
  }

  /// Tells the observer what is certain, given that no further transfer starts before `time`.
  void report(Picoseconds time) {
    if constexpr (observed) {
      order_.release(first_unknown_arrival(std::min(time, next_work_)), observer_);
    }
  }

  [[nodiscard]] PodStats stats() const {
    PodStats total = stats_;
    const Path& path = planes_.front().path();
    total.round_trips.memory = (path.local + path.memory) * total.remote_requests;
    total.round_trips.response +=
        path.acknowledgement() * (total.remote_requests - remote_replies_) + path.local * remote_replies_;
    for (const LinkMMU<Policy>& mmu : mmus_) {
      total.mmu += mmu.stats();
    }
    return total;
  }

 private:
  static constexpr bool observed = !std::same_as<Observer, NoObserver>;

  [[nodiscard]] bool inside_node(const Transfer& transfer) const {
    return router_.same_node(transfer.source, transfer.destination);
  }

  [[nodiscard]] Picoseconds to_mmu() const {
    return planes_.front().path().local + planes_.front().path().wire();
  }
  [[nodiscard]] Cycles first_unknown_arrival(Picoseconds known) const {
    return clock_.edge_at_or_after(known + to_mmu() + 1_ps);
  }

  void run_switch_plane(StationId station, SendContext& context) {
    Plane& plane = planes_[station];
    plane.emit(context, inboxes_);
    stats_.round_trips.source += context.request_time;
    stats_.round_trips.response += context.reply_time;
    plane.for_each_far_port(inboxes_, [&](GpuId gpu, std::span<const Packet> packets) {
      translate(gpu, pass_switch(station, gpu, packets));
    });
  }

  /// Returns the requests that reach the station.
  std::span<const Request> pass_switch(StationId station, GpuId gpu, std::span<const Packet> packets) {
    Plane& plane = planes_[station];
    const Clock clock = clock_;
    Picoseconds in_fabric;
    arrivals_.clear();
    plane.far_port(gpu).pass(
        packets, plane.path(), flows_, [&](const Packet& packet, const Flow& flow, Picoseconds arrival) {
          if (is_reply(packet, flow)) [[unlikely]] {
            stats_.round_trips.response += finish_reply(plane, gpu, packet, arrival) - packet.time;
            return;
          }
          const Cycles edge = clock.edge_at_or_after(arrival);
          in_fabric += clock.time_of(edge) - packet.time;
          arrivals_.push_back({.id = (std::uint64_t{packet.bytes} << 32U) | packet.flow,
                               .npa = packet.npa,
                               .arrival = edge,
                               .station = station,
                               .source = packet.sender,
                               .tenant = flow.tenant,
                               .op = flow.op});
        });
    stats_.round_trips.fabric += in_fabric;
    return arrivals_;
  }

  void translate(GpuId gpu, std::span<const Request> requests) {
    if (free_translation_) {
      for (const Request& request : requests) {
        enter_gpu(gpu, request, request.arrival);
      }
      return;
    }
    if constexpr (observed) {
      for (const Request& request : requests) {
        order_.expect(request.arrival);
      }
    }
    mmus_[gpu].feed(requests, [&](const Completion& completion) { translated(gpu, completion); });
    if (!mmus_[gpu].idle()) {
      translating_.insert(gpu);
    }
  }

  void translated(GpuId gpu, const Completion& completion) {
    if constexpr (observed) {
      order_.add(completion, gpu);
    }
    if (completion.faulted()) [[unlikely]] {
      flows_.count_fault(static_cast<std::uint32_t>(completion.request.id));
    }
    enter_gpu(gpu, completion.request, completion.done);
  }

  void enter_gpu(GpuId gpu, const Request& request, Cycles done_cycle) {
    Plane& plane = planes_[request.station];
    const Path& path = plane.path();
    const auto bytes = static_cast<std::uint16_t>(request.id >> 32U);
    const Picoseconds done = clock_.time_of(done_cycle);
    const Picoseconds entered = plane.local_port(gpu).pass(done, path.request_hold(request.op, bytes));
    if (path.credits) {
      plane.far_port(gpu).give_back_credit(entered + path.from_far_port);
    }
    stats_.round_trips.translation += done - clock_.time_of(request.arrival);
    stats_.round_trips.destination += entered - done;
    ++stats_.remote_requests;
    if (request.op != Op::store) [[unlikely]] {
      ++remote_replies_;
    }
    serve(plane, gpu,
          {.time = entered,
           .flow = static_cast<std::uint32_t>(request.id),
           .sender = static_cast<std::uint16_t>(request.source),
           .bytes = bytes},
          request.op);
  }

  void run_node_plane(SendContext& context) {
    Plane& plane = planes_.back();
    plane.emit(context, inboxes_);
    plane.for_each_far_port(inboxes_, [&](GpuId gpu, std::span<const Packet> packets) {
      plane.far_port(gpu).pass(packets, plane.path(), flows_,
                               [&](Packet packet, const Flow& flow, Picoseconds arrival) {
                                 if (is_reply(packet, flow)) [[unlikely]] {
                                   finish_reply(plane, gpu, packet, arrival);
                                   return;
                                 }
                                 ++stats_.node_requests;
                                 packet.time = arrival;
                                 serve(plane, gpu, packet, flow.op);
                               });
    });
  }

  /// Memory and the way back, for a request that enters the local fabric at its `time`.
  void serve(Plane& plane, GpuId gpu, const Packet& request, Op op) {
    const Path& path = plane.path();
    const Picoseconds served = request.time + path.local + path.memory;
    if (op == Op::store) [[likely]] {
      plane.sender(request.sender).give_back_tag(served + path.acknowledgement());
    } else {
      plane.queue_reply({.packet = {.time = served + path.local,
                                    .flow = request.flow,
                                    .sender = static_cast<std::uint16_t>(gpu),
                                    .bytes = request.bytes},
                         .receiver = request.sender});
    }
    flows_.count_served(request.flow, request.bytes, served, path.acknowledgement());
  }

  Picoseconds finish_reply(Plane& plane, GpuId requester, const Packet& reply, Picoseconds arrival) {
    const Picoseconds finished = arrival + plane.path().local;
    plane.sender(requester).give_back_tag(finished);
    flows_.count_replied(reply.flow, reply.bytes, finished);
    return finished;
  }

  [[nodiscard]] Picoseconds find_next_work(Picoseconds end) const {
    if (flows_.empty()) {
      return never<Picoseconds>;
    }
    // Skipping less than this is not worth the search.
    const Picoseconds floor = end + lookahead_ / 8;
    Picoseconds first = never<Picoseconds>;
    translating_.for_each(
        [&](GpuId gpu) { first = std::min(first, clock_.time_of(*mmus_[gpu].next_event()) - to_mmu()); });
    for (std::size_t plane = 0; plane < planes_.size() && first > floor; ++plane) {
      first = std::min(
          first, planes_[plane].next_work(floor, [&](GpuId gpu) { return issue_ports_[gpu].free_at(); }));
    }
    return first > floor ? first : end;
  }

  Clock clock_;
  Router router_;
  std::vector<Plane> planes_;  // the node links come last
  std::vector<LinkMMU<Policy>> mmus_;
  IndexSet translating_;
  bool free_translation_;
  std::optional<BitsPerSecond> issue_rate_;
  std::vector<IssuePort> issue_ports_;
  Flows flows_;
  Picoseconds next_work_ = never<Picoseconds>;
  Picoseconds lookahead_{max_ticks};

  // The parts of the round trip that are the same for every request are added by `stats()`.
  PodStats stats_;
  std::uint64_t remote_replies_ = 0;

  Inboxes inboxes_;
  TimeSorter sorter_;
  std::vector<Request> arrivals_;
  ArrivalOrder order_;
  Observer observer_;
};

}  // namespace ratsim::detail
