#pragma once

#include <cstdint>
#include <optional>

#include "ratsim/core/access.hpp"
#include "ratsim/mmu/request.hpp"

// What passes between the stations and the levels below them.
namespace ratsim {

/// A page that a level is asked for.
struct Miss {
  /// The start of the page.
  Npa npa{};
  TenantId tenant = 0;
  /// Of the request that missed first, like `station` and `op`.
  GpuId source = 0;
  /// The cycle in which it reaches the level.
  Cycles ready{};
  StationId station = 0;
  Op op = Op::store;
  Cause cause = Cause::demand;
  /// A level may number the misses that it passes on, if it answers with the miss as it got it.
  std::uint64_t ticket = 0;

  [[nodiscard]] constexpr Access at(Cycles cycle) const {
    return {npa, cycle, source, station, tenant, op, cause};
  }
  [[nodiscard]] constexpr Miss after(Cycles latency) const {
    Miss delayed = *this;
    delayed.ready += latency;
    return delayed;
  }
};

/// The answer to a miss.
struct Fill {
  Miss miss{};
  /// Empty for a fault.
  std::optional<Translation> translation{};
  /// The cycle in which it reaches the level above.
  Cycles due{};
  Outcome outcome = Outcome::l2_hit;
  /// A guess that has proved right. It frees those who wait, but is not cached, and a final fill follows.
  bool provisional = false;
  /// Added to `due` on the way to the station alone.
  Cycles penalty{};

  // The moments at which the parts of a latency end. Those that are left at zero take no time.
  Cycles lookup_start{};
  Cycles lookup_end{};
  Cycles walk_start{};
  Cycles walk_end{};
  /// Fills that reach a station together go in this order, and else in the order in which they were given.
  std::uint64_t order = 0;
};

/// The answer of a level that has the page, and looks it up in `latency`.
[[nodiscard]] constexpr Fill hit(const Miss& miss, const Translation& translation, Cycles latency,
                                 Outcome outcome = Outcome::l2_hit) {
  const Cycles due = miss.ready + latency;
  return {.miss = miss,
          .translation = translation,
          .due = due,
          .outcome = outcome,
          .lookup_start = miss.ready,
          .lookup_end = due};
}

/// The answer of a walk.
[[nodiscard]] constexpr Fill walked(const Miss& miss, const std::optional<Translation>& translation,
                                    Cycles started, Cycles ended) {
  return {.miss = miss,
          .translation = translation,
          .due = ended,
          .outcome = Outcome::walk,
          .walk_start = started,
          .walk_end = ended};
}

}  // namespace ratsim
