#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/sim/arrival.hpp"
#include "ratsim/sim/observer.hpp"
#include "ratsim/sim/results.hpp"

namespace ratsim {

/// What `replay` does, one arrival at a time and on any kind of MMU.
class Replayer final : private BatchSink {
 public:
  RATSIM_INLINE Replayer(const MmuModel& model, const Config& config, BatchObserver observer = {});

  RATSIM_INLINE void add(const Arrival& arrival);
  void add(const Request& request) { add(Arrival{.request = request}); }
  [[nodiscard]] RATSIM_INLINE ReplayResult finish(bool per_gpu = false);

 private:
  struct Destination {
    detail::Cloned<AnyLinkMMU> mmu{};
    Cycles latest{};
    /// For requests that have no time.
    Cycles next_offer{};
    Histogram paced_latency{};
    std::vector<Request> waiting{};
  };

  RATSIM_INLINE Destination& find(GpuId gpu);
  RATSIM_INLINE void add_paced(const Arrival& arrival);
  RATSIM_INLINE void feed(GpuId gpu);
  RATSIM_INLINE void take(StationId station, std::span<const Finished> finished,
                          std::span<const Completion> records) override;
  [[nodiscard]] Workspace* workspace() override { return &workspace_; }

  MmuModel model_;
  ReplayResult result_;
  BatchObserver observer_;
  std::vector<Destination> destinations_{max_gpus};
  /// The destination whose MMU is being called.
  GpuId current_ = 0;
  Workspace workspace_;
  std::vector<RequestRecord> records_;
  std::vector<std::uint32_t> starts_;
  std::vector<Request> by_station_;
  bool paced_ = false;
};

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/sim/replayer-inl.hpp"
#endif
