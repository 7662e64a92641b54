#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ratsim/mmu/detail/any_parts.hpp"
#include "ratsim/mmu/detail/prefetch_ledger.hpp"
#include "ratsim/mmu/detail/prefetch_unit.hpp"

namespace ratsim::detail {

/// The prefetchers of one L1's stations. It tells them what happens in that L1, and how their prefetches end.
class L1Prefetches {
 public:
  L1Prefetches(const Config& config, StationId first_station, const Cloned<AnyPrefetcher>& prefetcher)
      : ledger_(config), first_station_(first_station), page_shift_(TableLayout(config).page_shift()) {
    for (StationId at = 0; at < config.l1.shared_by; ++at) {
      units_.emplace_back(config, first_station + at, prefetcher);
    }
  }

  [[nodiscard]] PrefetchUnit& unit(StationId station) { return units_[station - first_station_]; }
  [[nodiscard]] bool wants_any(StationId station) const {
    return units_[station - first_station_].wants_any();
  }

  /// When the next news from elsewhere in the MMU is due.
  [[nodiscard, gnu::noinline]] Cycles next_news() const {
    Cycles first = never<Cycles>;
    for (const PrefetchUnit& unit : units_) {
      first = earlier(first, unit.next_news());
    }
    return first;
  }

  /// For the calls that follow.
  void set_cycle(Cycles now) {
    for (PrefetchUnit& unit : units_) {
      unit.set_cycle(now);
    }
  }

  [[gnu::noinline]] void take_news() {
    for (PrefetchUnit& unit : units_) {
      unit.take_news();
    }
  }

  [[nodiscard]] Access access_of(const Prefetch& prefetch, StationId station, Cycles now) const {
    return {.npa = Npa(prefetch.page.count() << page_shift_),
            .cycle = now,
            .source = prefetch.source,
            .station = station,
            .tenant = prefetch.tenant,
            .cause = prefetch.level == TlbName::l2 ? Cause::l2_prefetch : Cause::prefetch};
  }

  /// The prefetch has opened an MSHR.
  void on_issue(const Access& access, const Prefetch& prefetch) {
    unit(access.station).count_issued();
    ledger_.issue(access, prefetch);
  }

  void on_hit(const Access& demand, const Translation& entry) {
    on_demand(demand, ledger_.on_hit(demand, entry));
  }

  [[gnu::noinline]] void on_miss(const Access& demand, bool opened_mshr) {
    on_demand(demand, ledger_.on_miss(demand) || opened_mshr);
  }

  /// `entry` is empty for a fault.
  void on_answer(const Access& access, const std::optional<Translation>& entry,
                 const std::optional<TlbEntry>& evicted, Outcome outcome) {
    ledger_.on_answer(access, entry, evicted);
    pass_on_ends();
    if (entry) {
      unit(access.station).on_fill({page_of(access), access, outcome});
    }
  }

  void invalidate(const Scope& scope) {
    ledger_.invalidate(scope);
    pass_on_ends();
  }

  void report(MmuStats& stats) const {
    for (const PrefetchUnit& unit : units_) {
      unit.report(stats);
    }
  }

 private:
  [[nodiscard]] PageNumber page_of(const Access& access) const {
    return PageNumber(access.npa.value() >> page_shift_);
  }

  void on_demand(const Access& access, bool first_touch) {
    pass_on_ends();
    if (first_touch) {
      unit(access.station)
          .on_first_touch(
              {page_of(access), access.tenant, access.source, access.cycle, access.station, access.op});
    }
  }

  void pass_on_ends() {
    for (const PrefetchEnd& end : ledger_.ended()) {
      unit(end.station).on_end(end.prefetch, end.fate);
    }
    ledger_.ended().clear();
  }

  PrefetchLedger ledger_;
  std::vector<PrefetchUnit> units_;
  StationId first_station_;
  unsigned page_shift_;
};

}  // namespace ratsim::detail
