#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mechanism/guide.hpp"
#include "ratsim/mmu/detail/any_parts.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/mmu/stats.hpp"

namespace ratsim::detail {

/// One station's prefetcher and guide, and the queue of what they want.
class PrefetchUnit {
 public:
  PrefetchUnit(const Config& config, StationId station, Cloned<AnyPrefetcher> prefetcher)
      : prefetcher_(std::move(prefetcher)),
        station_(station),
        level_(config.prefetch.level),
        ahead_(config.prefetch.ahead),
        most_queued_(config.prefetch.queue),
        pages_(TableLayout(config).reach() / config.mmu.page_size),
        profiling_(config.prefetch.guide == GuideSource::profile) {}

  [[nodiscard]] bool wants_any() const { return !queue_.empty(); }
  [[nodiscard]] Prefetch take() {
    const Prefetch oldest = queue_.front();
    queue_.pop();
    return oldest;
  }

  void on_first_touch(const FirstTouch& touch) {
    if (profiling_) {
      profile_.add(touch);
    }
    guide_.on_first_touch(
        touch, [&](const FirstTouch& next) { want({next.page, next.tenant, next.source, level_}); });
    steps_.clear();
    prefetcher_->on_first_touch(touch, steps_);
    for (const std::int64_t step : steps_) {
      want({touch.page + PageNumber(step), touch.tenant, touch.source, level_});
    }
  }

  void on_fill(const FillNotice& fill) {
    wanted_.clear();
    prefetcher_->on_fill(fill, fill.access.station == station_, wanted_);
    for (const Prefetch& prefetch : wanted_) {
      want(prefetch);
    }
  }

  void count_issued() { ++counts_.issued; }
  void on_end(const Prefetch& prefetch, PrefetchFate fate) {
    counts_.count(fate);
    prefetcher_->on_prefetch_end({prefetch, fate, station_, now_});
  }
  /// For what follows.
  void set_cycle(Cycles now) { now_ = now; }

  void guide(const std::vector<PageStream>& streams) {
    guide_.replace(streams, ahead_,
                   [&](const FirstTouch& next) { want({next.page, next.tenant, next.source, level_}); });
  }
  [[nodiscard]] std::vector<PageStream> take_profile() { return profile_.take(); }

  // News from elsewhere in the MMU waits for its cycle.

  void receive(const FillNotice& fill, std::uint64_t order) {
    fills_.insert_sorted({fill, order}, [](const Overheard& a, const Overheard& b) {
      return std::pair(a.fill.access.cycle, a.order) < std::pair(b.fill.access.cycle, b.order);
    });
  }
  void receive(const PrefetchEnd& end) {
    ends_.insert_sorted(end, [](const PrefetchEnd& a, const PrefetchEnd& b) { return a.cycle < b.cycle; });
  }
  [[nodiscard]] Cycles next_news() const {
    return earlier(fills_.empty() ? never<Cycles> : fills_.front().fill.access.cycle,
                   ends_.empty() ? never<Cycles> : ends_.front().cycle);
  }
  void take_news() {
    for (; !fills_.empty() && fills_.front().fill.access.cycle <= now_; fills_.pop()) {
      on_fill(fills_.front().fill);
    }
    for (; !ends_.empty() && ends_.front().cycle <= now_; ends_.pop()) {
      prefetcher_->on_prefetch_end(ends_.front());
    }
  }

  void report(MmuStats& stats) const {
    stats += {.prefetches = counts_};
    prefetcher_->report(stats.counters);
  }

 private:
  struct Overheard {
    FillNotice fill;
    std::uint64_t order;
  };

  void want(const Prefetch& prefetch) {
    if (prefetch.page.count() < pages_) {
      queue_.size() < most_queued_ ? queue_.push(prefetch) : on_end(prefetch, PrefetchFate::dropped);
    }
  }

  Cloned<AnyPrefetcher> prefetcher_;
  StationId station_;
  TlbName level_;
  std::size_t ahead_;
  std::size_t most_queued_;
  std::uint64_t pages_;
  bool profiling_;
  Cycles now_{};
  Ring<Prefetch> queue_;
  Ring<Overheard> fills_;
  Ring<PrefetchEnd> ends_;
  Guide guide_;
  Profile profile_;
  PrefetchStats counts_;
  PageSteps steps_;
  Prefetches wanted_;
};

}  // namespace ratsim::detail
