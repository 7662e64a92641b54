#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/sim/arrival.hpp"
#include "ratsim/sim/detail/translation/translator.hpp"
#include "ratsim/sim/mmu_model.hpp"
#include "ratsim/sim/results.hpp"

namespace ratsim {

/// What `replay` does, one arrival at a time and on any kind of MMU.
class Replayer {
 public:
  RATSIM_INLINE Replayer(const MmuModel& model, const Config& config, BatchObserver observer = {});

  RATSIM_INLINE void add(const Arrival& arrival);
  void add(const Request& request) { add(Arrival{.request = request}); }
  [[nodiscard]] RATSIM_INLINE ReplayResult finish();

 private:
  struct Destination {
    std::unique_ptr<detail::Translator> mmu;
    Cycles latest{};
    /// For requests that have no time.
    Cycles next_offer{};
    std::vector<Request> waiting{};
  };

  RATSIM_INLINE Destination& find(GpuId gpu);
  RATSIM_INLINE void add_paced(const Arrival& arrival);
  RATSIM_INLINE void feed(GpuId gpu);
  RATSIM_INLINE detail::CompletedBatch& batch_for(GpuId gpu);
  RATSIM_INLINE void report(Destination& destination);

  ReplayResult result_;
  std::unique_ptr<detail::Translator> blank_;
  BatchObserver observer_;
  std::vector<Destination> destinations_{max_gpus};
  detail::CompletedBatch completed_;
  std::vector<std::uint32_t> starts_;
  std::vector<Request> by_station_;
  bool paced_ = false;
  Histogram paced_latency_;
};

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/sim/replayer-inl.hpp"
#endif
