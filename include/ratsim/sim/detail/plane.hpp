#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/core/detail/index_set.hpp"
#include "ratsim/sim/detail/far_port.hpp"
#include "ratsim/sim/detail/inboxes.hpp"
#include "ratsim/sim/detail/sender.hpp"

namespace ratsim::detail {

/// The stations of one number on all GPUs and the switch between them; or all the node links.
class Plane {
 public:
  Plane(Path path, const Lane& lane, GpuId gpus)
      : path_(std::move(path)),
        lane_(lane),
        far_ports_(gpus, FarPort(path_)),
        local_ports_(gpus),
        sending_(gpus),
        blocked_(gpus) {
    senders_.reserve(gpus);
    for (GpuId gpu = 0; gpu < gpus; ++gpu) {
      senders_.emplace_back(gpu, path_.tags);
    }
  }

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] Sender& sender(GpuId gpu) { return senders_[gpu]; }
  [[nodiscard]] FarPort& far_port(GpuId gpu) { return far_ports_[gpu]; }
  /// The port from a station into its GPU's local fabric.
  [[nodiscard]] Port& local_port(GpuId gpu) { return local_ports_[gpu]; }

  [[nodiscard]] SendContext context(Picoseconds known, TimeSorter& sorter, bool issue_port) const {
    return {.path = path_, .lane = lane_, .sorter = sorter, .known = known, .issue_port = issue_port};
  }

  void join(Picoseconds time, std::uint32_t flow, const Transfer& transfer) {
    const Cursor cursor{.npa = lane_.first(transfer.source, transfer.destination, transfer.npa),
                        .end = transfer.npa + transfer.bytes,
                        .flow = flow,
                        .receiver = static_cast<std::uint16_t>(transfer.destination),
                        .op = transfer.op};
    if (cursor.npa < cursor.end) {
      senders_[transfer.source].join(time, cursor);
      sending_.insert(transfer.source);
    }
  }

  void queue_reply(const Outgoing& reply) {
    senders_[reply.packet.sender].queue_reply(reply);
    sending_.insert(reply.packet.sender);
  }

  /// Collects the packets that leave their senders before `context.known` plus the local fabric's latency.
  void emit(SendContext& context, Inboxes& inboxes) {
    const Picoseconds horizon = context.known + path_.local;
    due_.clear();
    sending_.for_each([&](GpuId gpu) {
      if (!senders_[gpu].staged()) {
        senders_[gpu].stage(context);
      }
      due_.push_back(gpu);
    });
    // The senders advance together, one packet time at a time, so that packets come out nearly sorted.
    for (Picoseconds slice_end{}; !due_.empty();) {
      slice_end = std::min(emit_slice(slice_end, horizon, context, inboxes) + path_.holds.back(), horizon);
    }
    sending_.for_each([&](GpuId gpu) {
      if (senders_[gpu].idle()) {
        sending_.erase(gpu);
      }
    });
  }

  /// Visits each far port that has packets, new or waiting. `visit` is to pass them through it.
  template <std::invocable<GpuId, std::span<const Packet>> Visit>
  void for_each_far_port(Inboxes& inboxes, Visit&& visit) {
    const auto visit_and_note = [&](GpuId receiver, std::span<const Packet> packets) {
      visit(receiver, packets);
      if (far_ports_[receiver].blocked()) {
        blocked_.insert(receiver);
      } else {
        blocked_.erase(receiver);
      }
    };
    blocked_.for_each([&](GpuId receiver) { visit_and_note(receiver, {}); });
    inboxes.take_all(visit_and_note);
  }

  /// The earliest pending work, on the senders' time scale. The search stops at one as early as `floor`.
  template <std::invocable<GpuId> IssueFree>
  [[nodiscard]] Picoseconds next_work(Picoseconds floor, IssueFree&& issue_free) const {
    Picoseconds first = never<Picoseconds>;
    sending_.for_each([&](GpuId gpu) {
      if (first > floor) {
        first = std::min(first, senders_[gpu].next_work(path_, issue_free(gpu)));
      }
    });
    blocked_.for_each([&](GpuId gpu) {
      if (const Picoseconds start = far_ports_[gpu].next_start(); start < never<Picoseconds>) {
        first = std::min(first, start - path_.to_far_port - path_.local);
      }
    });
    return first;
  }

 private:
  /// Returns the time of the first packet that is left.
  Picoseconds emit_slice(Picoseconds end, Picoseconds horizon, SendContext& context, Inboxes& inboxes) {
    Picoseconds first = horizon;
    std::size_t kept = 0;
    for (const GpuId gpu : due_) {
      Sender& sender = senders_[gpu];
      while (sender.next().time < end) {
        inboxes.add(sender.next_receiver(), sender.next());
        sender.stage(context);
      }
      if (sender.next().time < horizon) [[likely]] {
        due_[kept++] = gpu;
        first = std::min(first, sender.next().time);
      }
    }
    due_.resize(kept);
    return first;
  }

  Path path_;
  Lane lane_;
  std::vector<Sender> senders_;
  std::vector<FarPort> far_ports_;
  std::vector<Port> local_ports_;
  IndexSet sending_;
  IndexSet blocked_;
  std::vector<GpuId> due_;
};

}  // namespace ratsim::detail
