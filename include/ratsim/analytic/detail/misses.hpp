#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>

#include "ratsim/analytic/detail/pages.hpp"
#include "ratsim/mmu/layout.hpp"

namespace ratsim::detail::analytic {

/// The MMU's latencies and capacities, as an exchange meets them.
struct Misses {
  Misses(const Exchange& exchange, const Pages& pages, const Config& config)
      : cycle(Clock(config.mmu.clock).nanoseconds_per_cycle()),
        l1(in_cycles(config.l1.latency, config)),
        l2(in_cycles(config.l2.latency, config)),
        probe(in_cycles(config.pwc.latency, config)),
        read(in_cycles(config.walker.read_latency, config)),
        lookup(cycle / config.l2.ports),
        leaf_level(TableLayout(config).leaf_level()),
        l1_entries(usable(config.l1.entries, config.l1.ways, exchange.stride, config.mmu.page_size)),
        l2_overflow(
            overflow(pages.live, config.l2.entries, config.l2.ways, exchange.stride, config.mmu.page_size)) {
    if (config.range.entries > 0) {
      return;
    }
    walk = probe + read;
    double reaches_level = 1;
    for (std::uint32_t level = leaf_level; level-- > 0;) {
      const Bytes region(std::uint64_t{1} << config.mmu.level_shifts[level]);
      const double regions =
          std::ceil(static_cast<double>(exchange.sources.size()) * real(exchange.stride) / real(region));
      reaches_level *= overflow(std::min(pages.live, regions), config.pwc.entries[level], config.pwc.ways,
                                exchange.stride, region);
      walk += reaches_level * read;
    }
  }

  Nanos cycle;
  Nanos l1;
  Nanos l2;
  Nanos probe;
  Nanos read;
  /// The L2's time for one lookup when it is busy.
  Nanos lookup;
  std::uint32_t leaf_level;
  double l1_entries;
  /// The fraction of the live pages that the L2 loses before their next use.
  double l2_overflow;
  /// A walk once the walk caches are warm. A range TLB saves all of it.
  Nanos walk{};

 private:
  [[nodiscard]] static Nanos in_cycles(const Duration& latency, const Config& config) {
    const Clock clock(config.mmu.clock);
    return Nanos(static_cast<double>(clock.cycles(latency).count()) * clock.nanoseconds_per_cycle());
  }

  /// Keys that lie a whole number apart reach only some of the sets.
  [[nodiscard]] static double usable(std::uint32_t entries, std::optional<std::uint32_t> ways, Bytes stride,
                                     Bytes per_key) {
    const std::uint64_t sets = entries / ways.value_or(entries);
    return entries / static_cast<double>(stride % per_key == 0_B ? std::gcd(stride / per_key, sets) : 1);
  }

  /// Keys are used in turn, so under LRU each key too many makes a whole set miss.
  [[nodiscard]] static double overflow(double keys, std::uint32_t entries, std::optional<std::uint32_t> ways,
                                       Bytes stride, Bytes per_key) {
    const double excess = keys - usable(entries, ways, stride, per_key);
    return std::clamp(excess * (ways.value_or(entries) + 1) / keys, 0.0, 1.0);
  }
};

}  // namespace ratsim::detail::analytic
