#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mechanism/prefetch.hpp"
#include "ratsim/mmu/detail/guide.hpp"
#include "ratsim/mmu/detail/prefetch_ledger.hpp"

namespace ratsim::detail {

/// A prefetch in a station's queue.
struct Wanted {
  Query query;
  TlbName level;
  StationId leader;
};

/// Decides what one station would like to prefetch, and queues it.
template <PrefetchPolicy Prefetcher>
class PrefetchUnit {
 public:
  [[gnu::noinline]] explicit PrefetchUnit(const Config& config)
      : spec_{.policy = config.prefetch.policy,
              .ahead = checked_count("prefetch.ahead", config.prefetch.ahead, most_ahead),
              .rows = checked_count("prefetch.rows", config.prefetch.rows)},
        prefetcher_(spec_),
        level_(config.prefetch.level),
        most_queued_(checked_count("prefetch.queue", config.prefetch.queue)),
        page_shift_(TableLayout(config).page_shift()),
        pages_(TableLayout(config).reach() / config.mmu.page_size),
        profiling_(config.prefetch.guide == GuideSource::profile) {
    if (spec_.policy == LeaderFollower::name) {
      ledger_.trust_leaders(checked_stations(config));
    }
  }

  [[gnu::noinline]] PrefetchUnit(const PrefetchUnit& other);
  [[gnu::noinline]] PrefetchUnit(PrefetchUnit&& other) noexcept;
  PrefetchUnit& operator=(const PrefetchUnit&) = default;
  PrefetchUnit& operator=(PrefetchUnit&&) noexcept = default;
  [[gnu::noinline]] ~PrefetchUnit();

  [[nodiscard]] PrefetchLedger& ledger() { return ledger_; }
  [[nodiscard]] const PrefetchLedger& ledger() const { return ledger_; }
  [[nodiscard]] bool empty() const { return queue_.empty(); }

  [[nodiscard]] Wanted take() {
    const Wanted oldest = queue_.front();
    queue_.pop();
    return oldest;
  }

  [[gnu::noinline]] void on_first_touch(const Query& query, PrefetchStats& stats) {
    const FirstTouch touch{PageNumber(query.npa.value() >> page_shift_), query.tenant, query.source};
    if (profiling_) {
      profile_.add(touch);
    }
    guide_.on_first_touch(touch, [&](const FirstTouch& page) { want(page, stats); });
    steps_.clear();
    prefetcher_.on_first_touch(touch, steps_);
    for (const std::int64_t step : steps_) {
      want({touch.page + PageNumber(step), touch.tenant, touch.source}, stats);
    }
  }

  void follow(StationId leader, const Query& query, PrefetchStats& stats) {
    if (ledger_.trusts(leader)) {
      push({query, TlbName::l1, leader}, stats);
    }
  }

  [[gnu::noinline]] void guide(const std::vector<PageStream>& streams, PrefetchStats& stats) {
    guide_.replace(streams, spec_.ahead, [&](const FirstTouch& page) { want(page, stats); });
  }
  [[nodiscard, gnu::noinline]] std::vector<PageStream> take_profile() { return profile_.take(); }

 private:
  // Keeps a multiple of any stride within 63 bits.
  static constexpr std::uint32_t most_ahead = 1U << 14U;

  void want(const FirstTouch& page, PrefetchStats& stats) {
    if (page.page.count() < pages_) {
      push({{Npa(page.page.count() << page_shift_), page.tenant, page.source}, level_, no_slot}, stats);
    }
  }

  void push(const Wanted& wanted, PrefetchStats& stats) {
    if (queue_.size() < most_queued_) {
      queue_.push(wanted);
    } else {
      ++stats.dropped;
    }
  }

  PrefetchSpec spec_;
  Prefetcher prefetcher_;
  TlbName level_;
  std::size_t most_queued_;
  unsigned page_shift_;
  std::uint64_t pages_;
  bool profiling_;
  Ring<Wanted> queue_;
  PrefetchLedger ledger_;
  Guide guide_;
  Profile profile_;
  PageSteps steps_;
};

// Defined here, and the large members kept from being inlined, so that ratsim::compiled can supply them.
template <PrefetchPolicy Prefetcher>
PrefetchUnit<Prefetcher>::PrefetchUnit(const PrefetchUnit& other) = default;
template <PrefetchPolicy Prefetcher>
PrefetchUnit<Prefetcher>::PrefetchUnit(PrefetchUnit&& other) noexcept = default;
template <PrefetchPolicy Prefetcher>
PrefetchUnit<Prefetcher>::~PrefetchUnit() = default;

#ifdef RATSIM_COMPILED
extern template class PrefetchUnit<NamedPrefetcher>;
#endif

}  // namespace ratsim::detail
