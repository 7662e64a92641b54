#pragma once

#include <optional>

#include "ratsim/mmu/level.hpp"
#include "ratsim/mmu/walker.hpp"

namespace ratsim {

/// A `Walker` as the last level: steps 1 and 3 of a cycle.
template <PageTableFormat Format = NamedTable<>, WalkOrderPolicy Order = NamedWalkOrder>
class WalkerLevel {
 public:
  static constexpr bool takes_misses_early = true;

  explicit WalkerLevel(Setup& setup) : walker_(setup) {}

  void request(const Miss& miss, LevelPort& /*port*/) { walker_.request(miss); }
  [[nodiscard]] std::optional<Cycles> next_event() const { return walker_.next_event(); }

  void step(LevelPort& port) {
    AnyPageTable& table = port.page_table();
    walker_.end_reads(port.now(), [&](const FinishedWalk& walk) {
      ++port.stats().walks;
      port.stats().table_reads += walk.reads;
      port.answer(walked(walk.request, table.translate(walk.request.npa, walk.request.tenant), walk.started,
                         walk.finished));
    });
    walker_.start_walks(
        port.now(), [&](const Miss& miss) { return port.still_wanted(miss); },
        [&](const Miss& miss) { return table.leaf_level_of(miss.npa, miss.tenant); },
        [&](const Miss& miss, Cycles ends) {
          table.prefetch(miss.npa, miss.tenant);
          port.walk_started(miss, ends);
        });
    walker_.move_occupancy_to(port.stats().occupancy);
  }

  void invalidate(const Scope& scope) { walker_.invalidate(scope); }
  void report(Counters& counters) const { walker_.report(counters); }

 private:
  Walker<Format, Order> walker_;
};

}  // namespace ratsim
