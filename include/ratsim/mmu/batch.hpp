#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ratsim/core/detail/pool.hpp"
#include "ratsim/core/detail/time_sorter.hpp"
#include "ratsim/mmu/detail/region_order.hpp"
#include "ratsim/mmu/miss.hpp"
#include "ratsim/mmu/request.hpp"

namespace ratsim {

/// No more of a finished request than its timing.
struct Finished {
  Cycles done{};
  Cycles arrival{};
  std::uint64_t id = 0;
  /// Counts a station's acceptances, and wraps.
  std::uint32_t sequence = 0;
  /// The engine's own.
  std::uint32_t record = detail::no_slot;
};

namespace detail {

/// A request that waits for a fill.
struct Held {
  Cycles arrival;
  Cycles accepted;
  /// The number of its record instead, if it has one.
  std::uint64_t id;
  std::uint64_t region;
  GpuId source;
  std::uint32_t sequence;
  std::uint32_t ticket;
  std::uint32_t rank;
};

struct StationMemory {
  Buffer<Request> input;
  Buffer<Held> held;
  Buffer<Finished> hits;
  Buffer<Finished> others;
  LateRequests::Memory late;
};

[[nodiscard]] inline std::uint64_t ready_tick(const Miss& miss) { return ticks(miss.ready); }
[[nodiscard]] inline std::uint64_t done_tick(const Finished& request) { return ticks(request.done); }

}  // namespace detail

/// Memory that an MMU needs only during a call. MMUs on one thread can share it, which keeps it in the cache.
struct Workspace {
  detail::TimeSorter<Miss, detail::ready_tick> misses;
  detail::TimeSorter<Finished, detail::done_tick> sorter;
  detail::Buffer<Completion> records;
  std::vector<detail::StationMemory> stations;
};

/// Takes what an MMU has finished, a batch at a time. It must not call the MMU.
class BatchSink {
 public:
  /// A station's requests come in order of done cycle and acceptance. `records` lies beside `finished`,
  /// unless `HostOptions::records` is false.
  virtual void take(StationId station, std::span<const Finished> finished,
                    std::span<const Completion> records) = 0;
  /// Comes before the request is taken.
  virtual void on_fault(std::uint64_t /*id*/) {}
  /// Null for the MMU's own.
  [[nodiscard]] virtual Workspace* workspace() { return nullptr; }

 protected:
  ~BatchSink() = default;
};

}  // namespace ratsim
