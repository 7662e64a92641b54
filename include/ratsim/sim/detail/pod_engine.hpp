#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "ratsim/core/linkage.hpp"
#include "ratsim/mmu/model.hpp"
#include "ratsim/sim/observer.hpp"
#include "ratsim/sim/pod_options.hpp"
#include "ratsim/sim/pod_stats.hpp"
#include "ratsim/sim/step_event.hpp"

namespace ratsim {
class AnyLinkMMU;
}  // namespace ratsim

namespace ratsim::detail {

using EventSink = std::function<void(std::span<const StepEvent>)>;

/// Nanoseconds on the usual path, through the host and through the network.
using PathTimes = std::array<double, 3>;

/// What lies behind `Pod`, which describes these calls. It knows neither the policy nor the observer's type.
class PodEngine {
 public:
  virtual ~PodEngine() = default;

  [[nodiscard]] virtual GpuId gpus() const = 0;
  [[nodiscard]] virtual Picoseconds now() const = 0;
  [[nodiscard]] virtual AnyLinkMMU& mmu(GpuId gpu) = 0;
  [[nodiscard]] virtual const AnyLinkMMU& mmu(GpuId gpu) const = 0;
  /// Brings that MMU to the first clock edge from `now()`, ready for a command. The pod must be idle.
  [[nodiscard]] virtual AnyLinkMMU& mmu_at_rest(GpuId gpu) = 0;
  virtual void map_all() = 0;

  /// From now on, a delivery that no step waits for may give no event, which is quicker.
  virtual void omit_deliveries() = 0;

  virtual void submit(std::uint64_t id, const Transfer& transfer) = 0;
  virtual void launch(const Workload& workload, std::uint64_t first_id) = 0;
  /// Those that are not complete, with the ones that have yet to be produced.
  [[nodiscard]] virtual std::uint64_t steps_left() const = 0;
  [[nodiscard]] virtual std::optional<Picoseconds> next_event() const = 0;
  virtual std::span<const StepEvent> advance(Picoseconds time, const BatchObserver& observer) = 0;
  /// At least once an epoch, `on_events` is given those that nothing can come before any more.
  virtual void drain(const EventSink& on_events, const BatchObserver& observer) = 0;
  /// For how long any transfer between two GPUs has been under way. It is exact while the pod is idle.
  [[nodiscard]] virtual Picoseconds communication_time() const = 0;
  /// Summed over the pieces of the transfers that were split.
  [[nodiscard]] virtual PathTimes path_times() const = 0;
  /// Starts anew what no snapshot can take away: peaks, and the numbers of an observer's requests.
  virtual void end_warmup() = 0;
  [[nodiscard]] virtual PodStats stats() const = 0;
  [[nodiscard]] virtual std::uint64_t requests_served() const = 0;
  [[nodiscard]] virtual Counters short_cuts_taken() const = 0;
};

/// An engine that is `observed` must be given an observer in every call that takes one.
[[nodiscard]] RATSIM_INLINE std::unique_ptr<PodEngine> make_pod_engine(const MmuModel& model,
                                                                       const Config& config,
                                                                       const PodOptions& options,
                                                                       bool observed);
/// Apart from the engine's table of virtual functions, so that a program that copies no pod does not compile
/// it.
[[nodiscard]] RATSIM_INLINE std::unique_ptr<PodEngine> copy_pod_engine(const PodEngine& engine);

/// An engine as a value.
struct OwnPodEngine : std::unique_ptr<PodEngine> {
  explicit OwnPodEngine(std::unique_ptr<PodEngine> engine) : unique_ptr(std::move(engine)) {}
  OwnPodEngine(const OwnPodEngine& other) : unique_ptr(other ? copy_pod_engine(*other) : nullptr) {}
  OwnPodEngine(OwnPodEngine&&) noexcept = default;
  OwnPodEngine& operator=(OwnPodEngine other) noexcept {
    swap(other);
    return *this;
  }
  ~OwnPodEngine() = default;
};

}  // namespace ratsim::detail

#ifndef RATSIM_COMPILED
#include "ratsim/sim/detail/pod_engine-inl.hpp"
#endif
