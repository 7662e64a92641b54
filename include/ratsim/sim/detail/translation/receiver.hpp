#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/sim/detail/destination/quick_ingress.hpp"
#include "ratsim/sim/detail/network/planes.hpp"
#include "ratsim/sim/detail/translation/arrival_order.hpp"
#include "ratsim/sim/detail/translation/port_merge.hpp"

namespace ratsim::detail {

/// Free translation, in the shape of a `HitStream`.
class FreeHits {
 public:
  [[nodiscard]] static bool skips_repeats() { return true; }
  [[nodiscard]] static Bytes page_size() { return Bytes(std::uint64_t{1} << max_npa_bits); }
  [[nodiscard]] static bool look_up(Npa /*npa*/, TenantId /*tenant*/) { return true; }
  [[nodiscard]] static Cycles free_from() { return {}; }
  [[nodiscard]] static Cycles latency() { return {}; }
  static void accept_many(std::uint64_t /*count*/, Cycles /*last_arrival*/) {}
  void accept(Cycles arrival) { done_ = arrival; }
  [[nodiscard]] Cycles done() const { return done_; }

 private:
  Cycles done_;
};

/// What a GPU keeps between epochs.
struct alignas(64) Destination {
  Destination(AnyLinkMMU own, const Router& router) : mmu(std::move(own)), ports(router) {}

  AnyLinkMMU mmu;
  PortMerge ports;
  Cycles next_work = never<Cycles>;
};

/// Takes one GPU's packets of one epoch through its Link MMU.
class Receiver final : private BatchSink {
 public:
  /// `order` is null unless there is an observer.
  Receiver(Planes& planes, Worker& worker, GpuId gpu, Destination& state, bool short_cuts,
           ArrivalOrder* order)
      : planes_(&planes),
        worker_(&worker),
        state_(&state),
        order_(order),
        receiving_(planes.planes_into(gpu, worker)),
        gpu_(gpu),
        short_cuts_(short_cuts) {}

  void receive_freely() {
    std::size_t count = 0;
    for_each_ingress([&](StationId /*plane*/, const IngressPipeline& here) { count += here.size(); });
    prefetch_flows(count);
    for_each_ingress([&](StationId /*plane*/, const IngressPipeline& here) {
      FreeHits hits;
      here.prefetch();
      std::span<const Packet> packets =
          here.packets(short_cuts_ && here.allows_quick() ? QuickIngress(here).pass_hits(0, hits) : 0);
      Buffer<Finished>& translated = worker_->translated;
      // Each round gives back the credits that it has used.
      while (!packets.empty() || here.waiting()) {
        here.pass_switch(std::exchange(packets, {}), translated,
                         [](Npa /*npa*/, PacketHeader header, TenantId /*tenant*/, Cycles edge) {
                           return Finished{edge, edge, header.bits()};
                         });
        here.enter(translated.items());
        translated.resize(0);
      }
      here.finish();
    });
  }

  void receive(Picoseconds begin, Picoseconds end) {
    std::vector<std::size_t>& taken = worker_->taken;
    taken.assign(planes_->router().planes(), 0);
    std::size_t left = 0;
    bool waits = false;
    bool short_of_credits = false;
    for_each_ingress([&](StationId plane, const IngressPipeline& here) {
      here.prefetch();
      pass_hits(plane, here);
      left += here.size() - taken[plane];
      waits = waits || here.waiting();
      short_of_credits = short_of_credits || !here.has_all_credits(taken[plane]);
    });
    // Going in slices keeps the MMU's queues in the cache, and lets a station return to `pass_hits` soon
    // after its miss. A credit that is not known at the start of a slice must be of no use before its end.
    Picoseconds slice = left < worth_slicing ? end - begin : (end - begin) / 4 + 1_ps;
    slice = short_of_credits ? earlier(slice, planes_->credit_loop()) : slice;
    prefetch_flows(left);
    const bool borrows = left + mmu().in_flight() >= worth_borrowing;
    if (borrows) {
      mmu().borrow_memory(worker_->mmu);
    }
    bool busy = left > 0 || waits || state_->next_work < never<Cycles>;
    for (Picoseconds until = begin; busy; busy = busy && until < end) {
      until = earlier(until + slice, end);
      busy = run_slice(until);
    }
    for_each_ingress([](StationId /*plane*/, const IngressPipeline& here) { here.finish(); });
    if (borrows) {
      mmu().return_memory(worker_->mmu);
    }
  }

  /// For an MMU that has no requests.
  void rest_at(Cycles cycle) { mmu().advance(cycle, *this); }

 private:
  static constexpr std::size_t worth_streaming = 3;
  static constexpr std::size_t worth_slicing = 2048;
  static constexpr std::size_t worth_borrowing = 512;

  [[nodiscard]] Workspace* workspace() override { return &worker_->mmu; }

  void on_fault(std::uint64_t id) override { worker_->faults.emplace_back(gpu_, PacketHeader(id)); }

  void take(StationId station, std::span<const Finished> requests,
            std::span<const Completion> records) override {
    for (const Completion& record : order_ != nullptr ? records : records.first(0)) {
      order_->add(record, gpu_);
    }
    if (!state_->ports.needed()) {
      planes_->ingress(station, gpu_, *worker_).enter(requests);
      return;
    }
    const Router& router = planes_->router();
    Buffer<Finished>& own = worker_->of_port;
    for (StationId plane = station; plane < router.planes(); plane += router.stations()) {
      Finished* place = own.room_for(requests.size());
      for (const Finished& request : requests) {
        *place = request;
        place += PacketHeader(request.id).port() == plane / router.stations() ? 1 : 0;
      }
      planes_->ingress(plane, gpu_, *worker_).enter({own.items().data(), place});
    }
  }

  [[nodiscard]] AnyLinkMMU& mmu() const { return state_->mmu; }

  template <std::invocable<StationId, const IngressPipeline&> Visit>
  void for_each_ingress(Visit&& visit) const {
    for (const StationId plane : receiving_) {
      visit(plane, planes_->ingress(plane, gpu_, *worker_));
    }
  }

  void prefetch_flows(std::size_t packets) const {
    if (const Pool<Flow>& flows = planes_->flows().to(gpu_); packets > flows.slots().size()) {
      prefetch_all(flows.slots());
    }
  }

  [[gnu::noinline]] void pass_hits(StationId station, const IngressPipeline& here) {
    std::size_t& taken = worker_->taken[station];
    if (here.size() - taken < worth_streaming || state_->ports.needed() || !here.allows_quick()) {
      return;
    }
    if (const std::optional<HitStream> begun = mmu().begin_hits(station)) {
      // A copy whose address no call has seen can stay in registers.
      HitStream hits = *begun;
      const std::size_t before = std::exchange(taken, QuickIngress(here).pass_hits(taken, hits));
      worker_->streamed_hits += taken - before;
      mmu().end_hits(station, HitStream(hits));
    }
  }

  /// Returns whether anything is left to do.
  bool run_slice(Picoseconds until) {
    bool packets_left = false;
    for_each_ingress([&](StationId plane, const IngressPipeline& here) {
      std::size_t& taken = worker_->taken[plane];
      // Hits that run ahead give their credits back at once.
      while (here.waiting() && here.has_credit()) {
        admit(plane, here, {});
      }
      pass_hits(plane, here);
      if (const std::span<const Packet> packets = here.packets(taken, planes_->sent_by(until));
          !packets.empty()) {
        taken += packets.size();
        admit(plane, here, packets);
      }
      packets_left = packets_left || taken < here.size() || here.waiting();
    });
    const Cycles known = planes_->first_unknown_arrival(until);
    for (StationId station = 0; state_->ports.needed() && station < planes_->router().stations(); ++station) {
      mmu().feed(state_->ports.take(station, known, worker_->arrivals), *this);
    }
    state_->next_work = earlier(advance(known), state_->ports.first_arrival());
    return packets_left || state_->next_work < never<Cycles>;
  }

  void admit(StationId plane, const IngressPipeline& here, std::span<const Packet> packets) {
    const StationId stations = planes_->router().stations();
    Buffer<Request>& arrivals = worker_->arrivals;
    arrivals.resize(0);
    here.pass_switch(
        packets, arrivals,
        [station = plane % stations, port = plane / stations](Npa npa, PacketHeader header, TenantId tenant,
                                                              Cycles edge) {
          return Request{
              header.with_port(port).bits(), npa, edge, station, header.peer(), tenant, header.op()};
        });
    for (const Request& request : order_ != nullptr ? arrivals.items() : std::span<Request>()) {
      order_->expect(request.arrival);
    }
    state_->ports.needed() ? state_->ports.add(plane, arrivals.items()) : mmu().feed(arrivals.items(), *this);
  }

  /// Returns the next cycle with work for a request. An MMU's own work, such as prefetches, waits while it
  /// has none, and it never passes the moment at which the pod falls idle: a host may yet step in there.
  Cycles advance(Cycles target) {
    const Cycles stride = later(Cycles{}, planes_->clock().cycles(planes_->way_back()) - 1_cycles);
    while (mmu().in_flight() > 0) {
      if (mmu().idle()) {
        throw InputError("a level never answered a miss");
      }
      const Cycles next = *mmu().next_event();
      if (next > target) {
        return next;
      }
      mmu().advance(earlier(target, next + stride), *this);
    }
    return never<Cycles>;
  }

  Planes* planes_;
  Worker* worker_;
  Destination* state_;
  ArrivalOrder* order_;
  std::span<const StationId> receiving_;
  GpuId gpu_;
  bool short_cuts_;
};

}  // namespace ratsim::detail
