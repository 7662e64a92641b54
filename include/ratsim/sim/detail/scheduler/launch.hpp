#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/core/detail/mix.hpp"
#include "ratsim/sim/detail/scheduler/live_step.hpp"

namespace ratsim::detail {

/// A workload that the pod takes part by part. A part is due before any of its steps could start, and before
/// any step that it waits for does. So the result is that of taking them all at once.
class Launch {
 public:
  struct Options {
    std::uint64_t first_id;
    std::uint64_t first_order;
    /// With the launch latency.
    Picoseconds time;
    Picoseconds skew;
    std::uint64_t skew_seed;
  };

  Launch(const Workload& workload, const Options& options) : reader_(workload), options_(options) {}

  [[nodiscard]] bool done() const { return reader_.done(); }
  [[nodiscard]] StepId next_size() const { return reader_.next_size(); }
  [[nodiscard]] std::uint64_t next_order() const { return options_.first_order + reader_.position(); }

  /// The slots of the steps that the next part may wait for.
  [[nodiscard]] std::span<const std::uint32_t> awaitable() const {
    return awaited_ ? slots_ : std::span<const std::uint32_t>();
  }

  /// When the next part is due at the latest.
  [[nodiscard]] Picoseconds due() const {
    const std::optional<Picoseconds> start = reader_.next_start();
    return start ? options_.time + *start : never<Picoseconds>;
  }

  [[nodiscard]] bool due_before_start_of(std::uint64_t order) const {
    return order - options_.first_order - last_part_ < slots_.size() && awaited_;
  }

  /// `add` takes each step and returns its slot. `link` is told the slots of a step and of one that it
  /// awaits. A part that is a workload is returned as a launch of its own.
  template <std::invocable<const LiveStep&> Add,
            std::invocable<std::uint32_t, std::uint32_t, const Dependency&> Link>
  [[nodiscard]] std::optional<Launch> take_part(Add&& add, Link&& link) {
    const StepId first = reader_.position();
    std::vector<std::uint32_t> slots;
    slots.reserve(next_size());
    const auto take_step = [&](const StepView& step) {
      LiveStep live = step.transfer != nullptr ? LiveStep(*step.transfer) : LiveStep(*step.delay);
      live.id = options_.first_id + step.id;
      live.order = options_.first_order + step.id;
      live.ready += options_.time + skew_of(live.gpu());
      live.waiting = static_cast<std::uint32_t>(step.after.size());
      slots.push_back(add(live));
      for (const Dependency& awaited : step.after) {
        link(slots.back(),
             awaited.step < first ? slots_[awaited.step - last_part_] : slots[awaited.step - first], awaited);
      }
    };
    std::optional<Launch> apart;
    reader_.read(take_step, [&](const std::shared_ptr<const Workload>& inner) {
      Options own = options_;
      own.first_id += first;
      own.first_order += first;
      apart.emplace(*inner, own).inner_ = inner;
    });
    slots_ = std::move(slots);
    last_part_ = first;
    awaited_ = !done() && reader_.next_waits_for_last();
    return apart;
  }

 private:
  [[nodiscard]] Picoseconds skew_of(GpuId gpu) const {
    return options_.skew == 0_ps ? 0_ps
                                 : Picoseconds(mix(options_.skew_seed + gpu) % (ticks(options_.skew) + 1));
  }

  std::shared_ptr<const Workload> inner_;  // keeps what `reader_` reads, if that is a part of another
  Workload::Reader reader_;
  Options options_;
  // Of the last part, whose first step is `last_part_`.
  std::vector<std::uint32_t> slots_;
  StepId last_part_ = 0;
  bool awaited_ = false;
};

}  // namespace ratsim::detail
