#pragma once

#include <concepts>
#include <cstdint>
#include <numeric>
#include <span>

#include "ratsim/core/clock.hpp"
#include "ratsim/sim/detail/network/plane.hpp"
#include "ratsim/sim/detail/network/worker.hpp"

namespace ratsim::detail {

/// All that happens to one plane's packets at one GPU, except their translation. Each stage is one short loop
/// over a batch.
class IngressPipeline {
 public:
  IngressPipeline(Plane& plane, StationId number, GpuId gpu, const Clock& clock, Flows& flows, Worker& worker)
      : plane_(&plane),
        terminal_(&plane.terminal(gpu)),
        returns_(&plane.returns(worker.number)),
        clock_(&clock),
        flows_(&flows),
        own_flows_(flows.to(gpu).data()),
        worker_(&worker),
        place_{number, gpu} {}

  /// This epoch's packets that left before `time`, without the first `skip`. The span lasts until the next
  /// call.
  [[nodiscard]] std::span<const Packet> packets(std::size_t skip = 0,
                                                Picoseconds time = never<Picoseconds>) const {
    return terminal_->packets.unfold(skip, time, worker_->unfolded);
  }

  [[nodiscard]] Stretch stretch_at(std::size_t skip) const { return terminal_->packets.stretch_at(skip); }
  [[nodiscard]] std::size_t size() const { return terminal_->packets.size(); }

  /// The packets have left the host's cache while the other planes were sending.
  void prefetch() const {
    terminal_->packets.prefetch();
    if (size() > 64) {
      terminal_->egress_port.prefetch();
    }
  }

  /// Whether packets of earlier epochs wait for a credit.
  [[nodiscard]] bool waiting() const { return terminal_->egress_port.waiting() > 0; }

  [[nodiscard]] bool has_credit() const { return terminal_->egress_port.credits_known() > 0; }
  /// Whether the credits that are known are enough for this epoch's packets, after the first `skip`.
  [[nodiscard]] bool has_all_credits(std::size_t skip) const {
    return terminal_->egress_port.credits_known() >= terminal_->egress_port.waiting() + size() - skip;
  }

  /// Call this when all have been passed.
  void finish() const {
    terminal_->packets.clear();
    plane_->collect_if_many(*returns_);
    if (waiting()) {
      worker_->blocked.push_back(place_);
    }
  }

  /// Takes packets through the switch's port, and appends to `out` what `make` makes of each request that
  /// reaches the station.
  template <Plain Item, std::invocable<Npa, PacketHeader, TenantId, Cycles> Make>
  [[gnu::noinline, gnu::flatten]] void pass_switch(std::span<const Packet> packets, Buffer<Item>& out,
                                                   Make make) const {
    const Clock clock = *clock_;
    Picoseconds in_fabric;
    Item* place = out.room_for(terminal_->egress_port.waiting() + packets.size());
    const auto arrive = [&](const Packet& packet, Picoseconds arrival) {
      if (packet.header.is_reply()) [[unlikely]] {
        worker_->stats.round_trips.response += finish_reply(packet.header, arrival) - packet.time;
        return;
      }
      const Cycles edge = clock.edge_at_or_after(arrival);
      in_fabric += clock.time_of(edge) - packet.time;
      *place++ = make(packet.npa, packet.header, tenant_of(packet.header), edge);
    };
    const Picoseconds credit_delay = terminal_->egress_port.pass(packets, plane_->path(), arrive);
    out.end_at(place);
    worker_->stats.round_trips.fabric += in_fabric - credit_delay;
    worker_->stats.round_trips.credits += credit_delay;
  }

  /// Whether a `QuickIngress` may be used.
  [[nodiscard]] bool allows_quick() const {
    return !plane_->upper_tiers().exist() && clock_->whole_period() != nullptr;
  }

  /// Takes translated requests, in order, through the port into the GPU and on.
  [[gnu::noinline, gnu::flatten]] void enter(std::span<const Finished> requests) const {
    const Path& path = plane_->path();
    const auto add_bits = [](std::uint64_t bits, const Finished& request) { return bits | request.id; };
    if (allows_quick() &&
        PacketHeader(std::accumulate(requests.begin(), requests.end(), std::uint64_t{0}, add_bits))
            .is_unicast_store()) {
      enter_stores(requests);
      return;
    }
    const Clock clock = *clock_;
    Port port = terminal_->local_port;
    Picoseconds translating;
    Picoseconds entering;
    for (const Finished& request : requests) {
      const Picoseconds done = clock.time_of(request.done);
      const Picoseconds inside = port.pass(done, path.hold(PacketHeader(request.id)));
      translating += done - clock.time_of(request.arrival);
      entering += inside - done;
      serve_translated(PacketHeader(request.id), inside);
    }
    terminal_->local_port = port;
    count_entered(requests.size(), translating, entering);
  }

  /// For a side link, which has no MMU. Returns how many were requests.
  [[nodiscard, gnu::flatten]] std::uint64_t pass_untranslated(std::span<const Packet> packets) const {
    std::uint64_t requests = 0;
    terminal_->egress_port.pass(packets, plane_->path(), [&](const Packet& packet, Picoseconds arrival) {
      if (packet.header.is_reply()) [[unlikely]] {
        static_cast<void>(finish_reply(packet.header, arrival));
      } else {
        ++requests;
        serve(packet.header, arrival);
      }
    });
    return requests;
  }

 protected:
  [[nodiscard]] TenantId tenant_of(PacketHeader header) const {
    if (header.has_tenant()) [[unlikely]] {
      return header.in_switch() ? plane_->switch_unit().tenant_of(header) : own_flows_[header.flow()].tenant;
    }
    return 0;
  }

  /// The quick form of `enter`, if `allows_quick`.
  [[gnu::noinline]] void enter_stores(std::span<const Finished> requests) const {
    const Path& path = plane_->path();
    const Picoseconds* const holds = path.holds.get();
    const std::uint64_t period = clock_->whole_period()->value();
    const Picoseconds to_memory = path.to_memory;
    const Picoseconds acknowledgement = path.acknowledgement;
    Picoseconds* time = returns_->times.room_for(requests.size());
    std::uint16_t* owner = returns_->owners.room_for(requests.size());
    Flow* const flows = own_flows_;
    Port port = terminal_->local_port;
    Cycles translating;
    Picoseconds entering;
    for (const Finished& request : requests) {
      const PacketHeader header(request.id);
      const Picoseconds done(ticks(request.done) * period);
      const Picoseconds inside = port.pass(done, holds[header.size_class()]);
      translating += request.done - request.arrival;
      entering += inside - done;
      *time++ = inside + to_memory + acknowledgement;
      *owner++ = static_cast<std::uint16_t>(header.peer());
      if (flows[header.flow()].served.count(header.bytes(), inside + to_memory)) [[unlikely]] {
        all_served(header, acknowledgement);
      }
    }
    if (path.credits) {
      const Picoseconds* const acknowledged = time - requests.size();
      const Picoseconds sooner = to_memory + acknowledgement - path.from_far_port;
      terminal_->egress_port.give_back_credits(requests.size(),
                                               [=](std::size_t at) { return acknowledged[at] - sooner; });
    }
    returns_->times.end_at(time);
    returns_->owners.end_at(owner);
    terminal_->local_port = port;
    count_entered(requests.size(), clock_->time_of(translating), entering);
  }

  [[gnu::noinline]] void all_served(PacketHeader request, Picoseconds acknowledgement) const {
    worker_->ends.push_back(
        {own_flows_[request.flow()].served.last, acknowledgement, place_.gpu, request.flow()});
  }

  [[gnu::noinline]] void serve_translated(PacketHeader request, Picoseconds entered) const {
    const Path& path = plane_->path();
    PodStats& stats = worker_->stats;
    if (path.credits) {
      terminal_->egress_port.give_back_credit(entered + path.from_far_port);
    }
    if (request.is_translate()) {
      ++stats.pretranslations;
      stats.round_trips.memory -= path.to_memory - path.local;
    } else if (!request.is_store()) {
      stats.round_trips.response -= path.acknowledgement - path.local;
    }
    serve(request, entered);
  }

  /// Memory and the way back, for a request that enters the local fabric at `time`.
  [[gnu::always_inline]] void serve(PacketHeader request, Picoseconds time) const {
    const Path& path = plane_->path();
    const Picoseconds acknowledgement =
        path.acknowledgement + plane_->upper_tiers().latency(place_.gpu, request.peer());
    const Picoseconds served = time + (request.is_translate() ? path.local : path.to_memory);
    if (request.in_switch()) [[unlikely]] {
      serve_copy(request, served);
      return;
    }
    if (request.is_store() || request.is_translate()) [[likely]] {
      returns_->add(request.peer(), served + acknowledgement);
    } else {
      queue_reply(request, served);
    }
    if (own_flows_[request.flow()].served.count(request.bytes(), served)) [[unlikely]] {
      all_served(request, acknowledgement);
    }
  }

  /// Its tag is freed only when all copies have been answered.
  [[gnu::noinline]] void serve_copy(PacketHeader request, Picoseconds served) const {
    if (!request.is_store() && !request.is_translate()) {
      queue_reply(request, served);
    }
    worker_->copy_events.push_back({CopyEvent::Kind::served, place_.gpu, request, served});
  }

  [[gnu::noinline]] void queue_reply(PacketHeader request, Picoseconds served) const {
    Sender& sender = plane_->sender(place_.gpu);
    if (sender.idle()) {
      worker_->replying.push_back(place_);
    }
    sender.queue_reply({.time = served + plane_->path().local, .header = request.as_reply()});
  }

  /// Returns when the reply, which reaches its requester at `time`, has crossed the local fabric.
  [[nodiscard, gnu::noinline]] Picoseconds finish_reply(PacketHeader reply, Picoseconds time) const {
    const Picoseconds inside = time + plane_->path().local;
    returns_->add(place_.gpu, inside);
    if (reply.in_switch()) {
      worker_->copy_events.push_back({CopyEvent::Kind::reply_received, place_.gpu, reply, inside});
    } else if (Flow::Countdown& replied = flows_->replies_of(reply.peer(), reply.flow());
               replied.count(reply.bytes(), inside)) {
      worker_->ends.push_back({replied.last, never<Picoseconds>, reply.peer(), reply.flow()});
    }
    return inside;
  }

  /// As stores, which `serve_translated` corrects.
  void count_entered(std::size_t requests, Picoseconds translating, Picoseconds entering) const {
    PodStats& stats = worker_->stats;
    stats.remote_requests += requests;
    stats.round_trips.translation += translating;
    stats.round_trips.destination += entering;
    stats.round_trips.memory += plane_->path().to_memory * requests;
    stats.round_trips.response += plane_->path().acknowledgement * requests;
  }

  Plane* plane_;
  Terminal* terminal_;
  Returns* returns_;
  const Clock* clock_;
  Flows* flows_;
  Flow* own_flows_;
  Worker* worker_;
  Worker::Place place_;
};

}  // namespace ratsim::detail
