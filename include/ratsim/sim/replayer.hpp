#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/sim/arrival.hpp"
#include "ratsim/sim/observer.hpp"
#include "ratsim/sim/results.hpp"

namespace ratsim {

/// What `replay` does, one arrival at a time and on any kind of MMU.
class Replayer {
 public:
  /// With more `threads` the MMUs run beside each other and beside the caller, with the same result. An
  /// observer, or arrivals that have no time, keep it all on the calling thread.
  RATSIM_INLINE Replayer(const MmuModel& model, const Config& config, BatchObserver observer = {},
                         std::uint32_t threads = 1);

  RATSIM_INLINE void add(const Arrival& arrival);
  void add(const Request& request) { add(Arrival{.request = request}); }
  [[nodiscard]] RATSIM_INLINE ReplayResult finish(bool per_gpu = false);

  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;
  RATSIM_INLINE ~Replayer();

 private:
  struct Work;

  /// What has been added for one destination, and not yet handed to its MMU.
  struct Inbox {
    Cycles latest{};
    std::vector<Request> requests{};
    bool open = false;
  };

  RATSIM_INLINE Inbox& open(GpuId gpu);
  RATSIM_INLINE void add_mmu(GpuId gpu);
  RATSIM_INLINE void add_paced(const Arrival& arrival);
  RATSIM_INLINE void hand_over(std::size_t fewest);

  MmuModel model_;
  ReplayResult result_;
  std::vector<Inbox> inboxes_{max_gpus};
  std::vector<GpuId> gpus_;  // in order
  std::size_t batch_ = 0;
  std::unique_ptr<Work> work_;
};

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/sim/replayer-inl.hpp"
#endif
