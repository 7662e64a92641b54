#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "ratsim/analytic/bottleneck.hpp"
#include "ratsim/core/clock.hpp"
#include "ratsim/mmu/layout.hpp"

namespace ratsim {
namespace detail {

/// Reads the waits of a run's requests, from the walkers back to the stations: a queue that is full holds up
/// all those before it, so the last one is the cause.
class WaitReader {
 public:
  explicit WaitReader(const RunResult& result)
      : result_(&result),
        stats_(&result.stats.mmu),
        config_(&result.config),
        clock_(result.config.mmu.clock) {}

  [[nodiscard]] Resource cause() const {
    if (const std::optional<Resource> shared = shared_queue()) {
      return *shared;
    }
    if (const std::optional<Resource> station = station_stall()) {
      return *station;
    }
    return lookups();
  }

 private:
  [[nodiscard]] static double count(Cycles cycles) { return static_cast<double>(cycles.count()); }
  [[nodiscard]] double l1_misses() const {
    return static_cast<double>(stats_->requests() - stats_->outcomes[Outcome::l1_hit] -
                               stats_->outcomes[Outcome::l1_merge]);
  }
  [[nodiscard]] double added_ns() const { return to_nanoseconds(result_->communication.added()); }

  /// What one request takes if every cache is cold and nothing queues.
  [[nodiscard]] double cold_ns() const {
    const auto ns = [this](const Duration& latency) { return to_nanoseconds(clock_.time(latency)); };
    return ns(config_->l1.latency) + ns(config_->l2.latency) + ns(config_->pwc.latency) +
           ns(config_->walker.read_latency) * (TableLayout(*config_).leaf_level() + 1);
  }

  [[nodiscard]] bool walks_again() const { return stats_->walks > 2 * result_->demand.new_pages; }

  [[nodiscard]] std::optional<Resource> shared_queue() const {
    const LatencyParts& parts = stats_->parts;
    if (count(parts.l2_queue + parts.walker_queue) < 0.5 * count(parts.l2 + parts.walk) ||
        parts.l2 == Cycles{} || 2 * (parts.l2_queue + parts.walker_queue + parts.input_queue) < parts.l1) {
      return std::nullopt;
    }
    const bool mshrs_full = stats_->occupancy.l2_mshrs.peak >= config_->l2.mshrs;
    if (parts.walker_queue > parts.l2_queue || (mshrs_full && 2 * parts.walker_queue > parts.walk)) {
      return Resource::walkers;
    }
    return mshrs_full ? Resource::l2_mshrs : Resource::l2_ports;
  }

  [[nodiscard]] std::optional<Resource> station_stall() const {
    const LatencyParts& parts = stats_->parts;
    if (result_->demand.busy_ns.at(Resource::mmu_clock) > to_nanoseconds(result_->communication.ideal_time)) {
      return Resource::mmu_clock;
    }
    if (parts.input_queue < parts.total() - parts.input_queue || added_ns() < 1.25 * cold_ns()) {
      return std::nullopt;
    }
    if (stats_->occupancy.l1_mshrs.peak >= config_->l1.mshrs) {
      return Resource::l1_mshrs;
    }
    return stats_->outcomes[Outcome::l1_hit] > 0 ? std::optional(Resource::l1_mshr_targets) : std::nullopt;
  }

  [[nodiscard]] Resource lookups() const {
    const LatencyParts& parts = stats_->parts;
    const bool one_walk = added_ns() < 2 * cold_ns();
    const bool mostly_a_walk = one_walk && stats_->walks > 0 && added_ns() > cold_ns() / 2;
    // Walks that are hidden, as by pre-translation, still weigh on the parts.
    const bool only_a_lookup = added_ns() < 1.5 * to_nanoseconds(clock_.time(config_->l1.latency));
    if (only_a_lookup || (2 * parts.l1 > parts.total() && !mostly_a_walk)) {
      return Resource::l1_hits;
    }
    if (parts.walk > parts.l2 && walks_again()) {
      return Resource::l2_capacity;
    }
    const std::uint64_t first_uses =
        result_->demand.new_pages * (config_->pod.stations / config_->l1.shared_by);
    if (l1_misses() > 2 * static_cast<double>(first_uses)) {
      return Resource::l1_capacity;
    }
    if (parts.walk <= parts.l2) {
      return Resource::l2_hits;
    }
    return one_walk ? Resource::cold_walk : Resource::page_crossings;
  }

  const RunResult* result_;
  const MmuStats* stats_;
  const Config* config_;
  Clock clock_;
};

}  // namespace detail

RATSIM_INLINE Resource added_by(const RunResult& result) {
  return result.stats.mmu.requests() == 0 || result.communication.added() <= 0_ps
             ? Resource::none
             : detail::WaitReader(result).cause();
}

RATSIM_INLINE Resource bottleneck(const RunResult& result) {
  using enum Resource;
  std::map<Resource, double> busy = result.demand.busy_ns;
  busy.erase(mmu_clock);
  const auto [busiest, most] = busy.empty() ? std::pair(none, 0.0)
                                            : std::pair<Resource, double>(*std::ranges::max_element(
                                                  busy, {}, &std::map<Resource, double>::value_type::second));
  const Resource cause = added_by(result);
  // These are paid once in a round trip, however much is sent.
  const bool only_latency = cause == cold_walk || cause == l1_hits || cause == l2_hits;
  if (cause == none || result.communication.slowdown() <= (only_latency ? 2 : 1.25)) {
    return most == 0 ? none : busiest;
  }
  // Misses that do not queue only lengthen the round trip. A window too small for the links turns that into
  // lost rate.
  const Resource window = busy[credits] > busy[tags] ? credits : tags;
  const bool only_misses =
      only_latency || cause == page_crossings || cause == l1_capacity || cause == l2_capacity;
  return only_misses && busy[window] > 2 * busy[links] && 4 * busy[window] > most ? window : cause;
}

}  // namespace ratsim
