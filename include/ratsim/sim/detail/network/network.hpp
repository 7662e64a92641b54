#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/sim/detail/network/planes.hpp"
#include "ratsim/sim/detail/translation/arrival_order.hpp"
#include "ratsim/sim/detail/translation/receiver.hpp"
#include "ratsim/sim/observer.hpp"
#include "ratsim/sim/pod_stats.hpp"

namespace ratsim::detail {

/// Carries transfers through the planes and the MMUs, in epochs rather than event by event.
///
/// All times that steer epochs are on the senders' scale: work at a later stage counts as that much earlier
/// as the fixed latencies that lead to it. Nothing that is pending can come back to a sender or a
/// dependent step sooner than its `Lookahead` on that scale, so an epoch of that length runs each stage as
/// one batch.
class Network {
 public:
  Network(const MmuModel& model, const Config& config, const PodOptions& options, bool observed)
      : planes_(config, options, observed),
        gpus_(options.gpus, Destination(AnyLinkMMU(model, checked_table_total(config, options.gpus),
                                                   {.records = observed, .short_cuts = options.short_cuts}),
                                        planes_.router())),
        layout_(config),
        translating_(options.gpus),
        short_cuts_(options.short_cuts),
        free_translation_(options.free_translation),
        observed_(observed) {}

  [[nodiscard]] Planes& planes() { return planes_; }
  [[nodiscard]] const Planes& planes() const { return planes_; }
  [[nodiscard]] const TableLayout& layout() const { return layout_; }
  [[nodiscard]] AnyLinkMMU& mmu(GpuId gpu) { return gpus_[gpu].mmu; }
  [[nodiscard]] const AnyLinkMMU& mmu(GpuId gpu) const { return gpus_[gpu].mmu; }

  /// The earliest pending work; `never` if there is none.
  [[nodiscard]] Picoseconds next_work() const { return next_work_; }

  /// No work is pending before `begin`, and every transfer that starts before `end` has been started.
  [[nodiscard]] const News& run_epoch(Picoseconds begin, Picoseconds end) {
    planes_.send(begin, end, translating_);
    receivers_.clear();
    translating_.for_each([&](GpuId gpu) { receivers_.push_back(gpu); });
    planes_.for_each_receiver(receivers_.size(), !observed_, [&](Worker& worker, std::size_t at) {
      receive(receivers_[at], begin, end, worker);
    });
    Picoseconds mmu_work = never<Picoseconds>;
    for (const GpuId gpu : receivers_) {
      if (const Cycles next = gpus_[gpu].next_work; next < never<Cycles>) {
        mmu_work = std::min(mmu_work, planes_.on_senders_scale(next));
      } else {
        translating_.erase(gpu);
      }
    }
    news_.notices.clear();
    news_.faults.clear();
    planes_.finish_epoch(news_);
    next_work_ = planes_.next_work(end, mmu_work);
    return news_;
  }

  /// Brings an MMU of an idle pod to the first edge from `now`, ready for a command.
  [[nodiscard]] AnyLinkMMU& mmu_at_rest(GpuId gpu, Picoseconds now) {
    Receiver(planes_, planes_.first_worker(), gpu, gpus_[gpu], short_cuts_, nullptr)
        .rest_at(planes_.clock().edge_at_or_after(now));
    return mmu(gpu);
  }

  /// Lets the MMUs of an idle pod catch up with their prefetches, so that their counts are exact.
  void settle(Picoseconds now) {
    for (GpuId gpu = 0; gpu < gpus_.size(); ++gpu) {
      if (!mmu(gpu).idle()) {
        static_cast<void>(mmu_at_rest(gpu, now));
      }
    }
  }

  void end_warmup() {
    order_.restart_rows();
    for (Destination& gpu : gpus_) {
      gpu.mmu.forget_peaks();
    }
  }

  /// Tells the observer what is certain, given that no further transfer starts before `time`.
  void report(Picoseconds time, const BatchObserver& observer) {
    if (observed_) {
      order_.release(planes_.first_unknown_arrival(std::min(time, next_work_)), observer);
    }
  }

  [[nodiscard]] PodStats stats() const {
    PodStats total = planes_.stats();
    for (const Destination& gpu : gpus_) {
      total.mmu += gpu.mmu.stats();
    }
    return total;
  }

  [[nodiscard]] Counters short_cuts_taken() const {
    Counters taken = planes_.short_cuts_taken();
    for (const Destination& gpu : gpus_) {
      taken.add("run_ahead", gpu.mmu.requests_run_ahead());
    }
    return taken;
  }

 private:
  void receive(GpuId gpu, Picoseconds begin, Picoseconds end, Worker& worker) {
    Receiver receiver(planes_, worker, gpu, gpus_[gpu], short_cuts_, observed_ ? &order_ : nullptr);
    if (free_translation_) {
      receiver.receive_freely();
    } else {
      receiver.receive(begin, end);
    }
  }

  Planes planes_;
  std::vector<Destination> gpus_;
  TableLayout layout_;
  IndexSet translating_;
  std::vector<GpuId> receivers_;
  News news_;
  bool short_cuts_;
  bool free_translation_;
  bool observed_;
  Picoseconds next_work_ = never<Picoseconds>;
  ArrivalOrder order_;
};

}  // namespace ratsim::detail
