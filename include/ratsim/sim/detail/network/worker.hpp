#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "ratsim/mmu/batch.hpp"
#include "ratsim/sim/detail/network/inboxes.hpp"
#include "ratsim/sim/detail/network/switch_unit.hpp"
#include "ratsim/sim/detail/scheduler/flows.hpp"
#include "ratsim/sim/detail/source/lockstep.hpp"
#include "ratsim/sim/pod_stats.hpp"

namespace ratsim::detail {

/// What one thread has to itself: its part of the counts, what it has to tell the others after an epoch, and
/// scratch memory.
struct alignas(64) Worker {
  struct Place {
    StationId plane;
    GpuId gpu;
  };

  Worker(std::uint32_t thread, GpuId gpus) : number(thread), inboxes(gpus) {}

  std::uint32_t number;
  PodStats stats;
  std::size_t emitted = 0;
  std::uint64_t streamed_hits = 0;
  std::uint64_t repeated_hits = 0;

  std::vector<FlowEnd> ends;
  std::vector<CopyEvent> copy_events;
  std::vector<std::pair<GpuId, PacketHeader>> faults;
  std::vector<Place> replying;
  std::vector<Place> blocked;

  Lockstep lockstep;
  Inboxes inboxes;
  TagSorter sorter;
  Buffer<StationId> planes;
  Buffer<Packet> unfolded;
  Buffer<Finished> timed;
  Buffer<Request> arrivals;
  Buffer<Finished> translated;
  Buffer<Finished> of_port;
  std::vector<std::size_t> taken;
  Workspace mmu;
};

}  // namespace ratsim::detail
