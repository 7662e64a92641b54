#pragma once

#include <cstdint>

#include "ratsim/core/detail/pool.hpp"
#include "ratsim/sim/detail/scheduler/lookahead.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::detail {

/// A step from when the pod takes it until it is complete. It fills one line of the processor's cache, since
/// steps are visited at random.
class alignas(64) LiveStep {
 public:
  explicit LiveStep(const Transfer& transfer)
      : ready(transfer.earliest),
        npa_(transfer.npa),
        amount_(transfer.bytes.count()),
        flag_bytes_(transfer.flag_bytes),
        source_(transfer.source & gpu_mask),
        destination_(transfer.destination & gpu_mask),
        tenant_(transfer.tenant),
        op_(transfer.op),
        via_(transfer.via) {}
  explicit LiveStep(const Delay& delay)
      : ready(delay.earliest),
        amount_(ticks(delay.duration)),
        source_(delay.gpu & gpu_mask),
        destination_(source_),
        is_delay_(true) {}

  [[nodiscard]] GpuId gpu() const { return source_; }
  [[nodiscard]] bool is_delay() const { return is_delay_; }
  [[nodiscard]] Picoseconds duration() const { return Picoseconds(amount_); }
  [[nodiscard]] Transfer transfer() const {
    return {source_, destination_, npa_, Bytes(amount_), op_, tenant_, {}, flag_bytes_, via_};
  }
  [[nodiscard]] bool communicates() const { return transfer().leaves_gpu() && op_ != Op::translate; }

  [[nodiscard]] Feedback feedback() const { return {delivery_awaited_, completion_awaited_}; }
  void await(Milestone milestone) {
    delivery_awaited_ = delivery_awaited_ || milestone == Milestone::delivered;
    completion_awaited_ = completion_awaited_ || milestone == Milestone::complete;
  }

  /// The host's.
  std::uint64_t id = 0;
  /// Of submission.
  std::uint64_t order = 0;
  /// Its start, once it waits for nothing more.
  Picoseconds ready;
  std::uint32_t waiting = 0;
  /// A list of `Waiters`.
  std::uint32_t waiters = no_slot;

 private:
  static constexpr GpuId gpu_mask = UINT16_MAX;

  Npa npa_{};
  std::uint64_t amount_;  // bytes, or a delay's picoseconds
  Bytes flag_bytes_{};
  std::uint16_t source_;
  std::uint16_t destination_;
  TenantId tenant_ = 0;
  Op op_ = Op::store;
  Via via_ : 2 = Via::any;
  bool is_delay_ : 1 = false;
  bool delivery_awaited_ : 1 = false;
  bool completion_awaited_ : 1 = false;
};

static_assert(sizeof(LiveStep) == 64);

}  // namespace ratsim::detail
