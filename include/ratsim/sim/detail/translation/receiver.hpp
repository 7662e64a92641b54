#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "ratsim/core/detail/cloned.hpp"
#include "ratsim/mmu/detail/bare_batches.hpp"
#include "ratsim/sim/detail/destination/quick_ingress.hpp"
#include "ratsim/sim/detail/network/planes.hpp"
#include "ratsim/sim/detail/translation/arrival_order.hpp"
#include "ratsim/sim/detail/translation/port_merge.hpp"
#include "ratsim/sim/detail/translation/translator.hpp"
#include "ratsim/sim/mmu_model.hpp"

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
  Destination(const MmuModel& model, const Config& config)
      : mmu(model.build(config)), bare(config), ports(Router(config)) {}

  Cloned<Translator> mmu;
  BareBatches bare;
  PortMerge ports;
  Cycles next_work = never<Cycles>;
  bool cold = true;
};

struct ReceiveMode {
  /// Going in slices keeps the MMU's queues in the cache, and lets a station return to `pass_hits` soon after
  /// its miss.
  int slices;
  bool short_cuts;
  /// An MMU may have work of its own when its requests are done. That waits, as a host may yet step in before
  /// it.
  bool background;
  unsigned page_shift;
};

/// Takes one GPU's packets of one epoch through its Link MMU.
class Receiver final : private BareHost {
 public:
  /// `order` is null unless there is an observer.
  Receiver(Planes& planes, Worker& worker, GpuId gpu, Destination& state, const ReceiveMode& mode,
           ArrivalOrder* order)
      : planes_(&planes),
        worker_(&worker),
        state_(&state),
        order_(order),
        gpu_(gpu),
        mode_(mode),
        quick_(mode.short_cuts && order == nullptr),
        bare_(quick_ && !mode.background) {}

  void receive_freely() {
    planes_->for_each_ingress(gpu_, *worker_, [&](StationId /*plane*/, const IngressPipeline& here) {
      FreeHits hits;
      const std::span<const Packet> packets =
          here.packets(mode_.short_cuts && here.allows_quick() ? QuickIngress(here).pass_hits(0, hits) : 0);
      Buffer<BareDone>& translated = worker_->translated;
      here.pass_switch(packets, translated,
                       [](Npa /*npa*/, PacketHeader header, TenantId /*tenant*/, Cycles edge) {
                         return BareDone{edge, edge, header.bits()};
                       });
      here.enter(translated.items());
      translated.resize(0);
      here.finish();
    });
  }

  void receive(Picoseconds begin, Picoseconds end) {
    state_->bare.resume(worker_->bare);
    std::vector<std::size_t>& taken = worker_->taken;
    taken.assign(planes_->router().planes(), 0);
    std::size_t left = 0;
    planes_->for_each_ingress(gpu_, *worker_, [&](StationId plane, const IngressPipeline& here) {
      pass_hits(plane, here);
      left += here.size() - taken[plane];
    });
    const int slices = left < worth_slicing ? 1 : mode_.slices;
    const bool idle = left == 0 && state_->next_work == never<Cycles> && mode_.slices > 1;
    for (int later_slices = slices - 1; !idle && later_slices >= 0; --later_slices) {
      run_slice(end - (end - begin) / slices * later_slices);
    }
    planes_->for_each_ingress(gpu_, *worker_,
                              [](StationId /*plane*/, const IngressPipeline& here) { here.finish(); });
    state_->bare.pause(worker_->bare);
    // The cold start is by far the longest burst of misses. The next MMU can use the memory that it took.
    if (!bare_ && state_->cold && !mmu().next_event()) {
      state_->cold = false;
      mmu().trim();
    }
  }

 private:
  static constexpr std::size_t worth_slicing = 2048;

  [[nodiscard]] GpuId source_of(std::uint64_t id) const override { return PacketHeader(id).peer(); }

  void fault(std::uint64_t id) override { ++planes_->flows().to(gpu_)[PacketHeader(id).flow()].faults; }

  void take(StationId station, std::span<const BareDone> requests) override {
    if (!state_->ports.needed()) {
      planes_->ingress(station, gpu_, *worker_).enter(requests);
      return;
    }
    const Router& router = planes_->router();
    Buffer<BareDone>& own = worker_->of_port;
    for (StationId plane = station; plane < router.planes(); plane += router.stations()) {
      BareDone* place = own.room_for(requests.size());
      for (const BareDone& request : requests) {
        *place = request;
        place += PacketHeader(request.id).port() == plane / router.stations() ? 1 : 0;
      }
      planes_->ingress(plane, gpu_, *worker_).enter({own.items().data(), place});
    }
  }

  [[nodiscard]] Translator& mmu() const { return *state_->mmu; }

  [[gnu::noinline]] void pass_hits(StationId station, const IngressPipeline& here) {
    std::size_t& taken = worker_->taken[station];
    if (taken == here.size() || !quick_ || state_->ports.needed() || !here.allows_quick() ||
        state_->bare.busy(station)) {
      return;
    }
    if (const std::optional<HitStream<ErasedLookUp>> begun = mmu().begin_hits(station)) {
      // A copy whose address no call has seen can stay in registers.
      HitStream<ErasedLookUp> hits = *begun;
      taken = QuickIngress(here).pass_hits(taken, hits);
      mmu().end_hits(station, HitStream(hits));
    }
  }

  void run_slice(Picoseconds until) {
    planes_->for_each_ingress(gpu_, *worker_, [&](StationId plane, const IngressPipeline& here) {
      pass_hits(plane, here);
      if (bare_ && !state_->ports.needed() && here.allows_quick()) {
        admit_folded(plane, here, planes_->sent_by(until));
        return;
      }
      const std::span<const Packet> packets = here.packets(worker_->taken[plane], planes_->sent_by(until));
      worker_->taken[plane] += packets.size();
      if (!packets.empty() || here.waiting()) {
        admit(plane, here, packets);
      }
    });
    const Cycles known = planes_->first_unknown_arrival(until);
    for (StationId station = 0; state_->ports.needed() && station < planes_->router().stations(); ++station) {
      feed(state_->ports.take(station, known, worker_->arrivals));
    }
    state_->next_work =
        earlier(bare_ ? mmu().advance(state_->bare, known, worker_->bare, *this) : advance(known),
                state_->ports.first_arrival());
  }

  [[nodiscard]] auto bare_request() const {
    return [shift = mode_.page_shift](Npa npa, PacketHeader header, TenantId tenant, Cycles edge) {
      return BareRequest{edge, PageKey(PageNumber(npa.value() >> shift), tenant), header.bits()};
    };
  }

  /// It may take some packets from after `time` too.
  void admit_folded(StationId station, const IngressPipeline& here, Picoseconds time) {
    for (std::size_t& taken = worker_->taken[station];;) {
      const Stretch stretch = here.stretch_at(taken).begun_before(time);
      if (stretch.size() == 0) {
        return;
      }
      Buffer<BareRequest>& input = state_->bare.input(station, worker_->bare);
      stretch.repeats() ? QuickIngress(here).pass_switch(stretch, input, bare_request())
                        : here.pass_switch(stretch.pattern, input, bare_request());
      taken += stretch.size();
    }
  }

  void admit(StationId plane, const IngressPipeline& here, std::span<const Packet> packets) {
    if (bare_ && !state_->ports.needed()) {
      here.pass_switch(packets, state_->bare.input(plane, worker_->bare), bare_request());
      return;
    }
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
    state_->ports.needed() ? state_->ports.add(plane, arrivals.items()) : feed(arrivals.items());
  }

  /// One station's.
  void feed(std::span<const Request> requests) {
    if (!bare_) {
      mmu().feed(requests, completed());
      flush();
    } else if (!requests.empty()) {
      Buffer<BareRequest>& input = state_->bare.input(requests.front().station, worker_->bare);
      for (const Request& request : requests) {
        input.append() =
            bare_request()(request.npa, PacketHeader(request.id), request.tenant, request.arrival);
      }
    }
  }

  [[nodiscard]] bool has_requests() const {
    return mode_.background ? mmu().has_requests() : mmu().next_event().has_value();
  }

  /// Returns the next cycle with work for a request.
  Cycles advance(Cycles target) {
    target = later(target, mmu().now());
    // Strides this short cannot pass the moment at which the pod falls idle.
    const Cycles stride = mode_.background
                              ? later(1_cycles, planes_->clock().cycles(planes_->way_back()) - 1_cycles)
                              : target - mmu().now();
    while (mmu().now() < target && has_requests()) {
      mmu().advance(earlier(target, later(mmu().now() + stride, *mmu().next_event())), completed());
    }
    flush();
    return has_requests() ? *mmu().next_event() : never<Cycles>;
  }

  [[nodiscard]] CompletedBatch& completed() {
    worker_->completed.recorded_for = order_ != nullptr ? std::optional(gpu_) : std::nullopt;
    return worker_->completed;
  }

  /// Passes on what the MMU has completed, in runs for one station.
  void flush() {
    CompletedBatch& batch = worker_->completed;
    for (const RequestRecord& record : batch.records.items()) {
      order_->add(record);
    }
    for (const std::uint64_t id : batch.faulted_ids) {
      fault(id);
    }
    for (std::size_t first = 0, end = 0; first < batch.stations.size(); first = end) {
      while (end < batch.stations.size() && batch.stations[end] == batch.stations[first]) {
        ++end;
      }
      take(batch.stations[first], batch.timings.items().subspan(first, end - first));
    }
    batch.clear();
  }

  Planes* planes_;
  Worker* worker_;
  Destination* state_;
  ArrivalOrder* order_;
  GpuId gpu_;
  ReceiveMode mode_;
  bool quick_;
  bool bare_;
};

}  // namespace ratsim::detail
