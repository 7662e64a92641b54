#pragma once

#include <algorithm>
#include <string_view>

#include "ratsim/mmu/level.hpp"
#include "ratsim/mmu/stock_tlb.hpp"

namespace ratsim {

/// A third TLB, under the `l3` settings. The L2 has merged and paced its misses, so it needs no MSHRs or
/// ports.
template <TlbPart Storage = StockTlb<>>
class L3Tlb {
 public:
  static constexpr std::string_view switch_key = "l3.entries";
  [[nodiscard]] static bool is_on(const Config& config) { return config.l3.entries != 0; }

  explicit L3Tlb(Setup& setup)
      : tlb_(make_tlb<Storage>(l3_spec(setup.config()), setup)),
        latency_(setup.nonzero_cycles("l3.latency", setup.config().l3.latency)) {}

  void request(const Miss& miss, LevelPort& port) {
    if (const Translation* const found = tlb_.lookup(miss.at(miss.ready))) {
      port.answer(hit(miss, *found, latency_, Outcome::l3_hit));
    } else {
      port.pass(miss.after(latency_));
    }
  }

  void fill(Fill fill, LevelPort& port) {
    if (fill.translation && !fill.provisional) {
      tlb_.fill(fill.miss.at(fill.due), *fill.translation);
    }
    fill.lookup_end = std::max(fill.lookup_end, fill.miss.ready);
    port.answer(fill);
  }

  void invalidate(const Scope& scope) { tlb_.invalidate(scope); }
  void report(Counters& counters) const { report_counters(tlb_, counters); }

 private:
  Storage tlb_;
  Cycles latency_;
};

}  // namespace ratsim
