#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>

#include "ratsim/analytic/detail/load.hpp"
#include "ratsim/mmu/layout.hpp"

namespace ratsim::detail {

/// The pages of an exchange, and the part of them that the receiver's busiest station sees.
struct Pages {
  Pages(const Exchange& exchange, const Load& load, const Config& config) {
    const Bytes page = config.mmu.page_size;
    const auto sources = static_cast<double>(exchange.sources.size());
    const Bytes fresh = load.bytes - std::min(exchange.warmth.tail, load.bytes - 1_B);
    // Where a source's first page ends tells in which turn it crosses to the next.
    const Bytes per_turn = config.fabric.request_size * static_cast<std::uint64_t>(load.paired ? 1 : load.planes);
    std::vector<std::uint64_t> turns;
    std::optional<std::uint64_t> first_before;
    std::optional<std::uint64_t> last_before;
    Bytes last_part = page;
    for (const Source& source : exchange.sources) {
      const Bytes start = source.start - Npa{};
      const std::uint64_t first = start / page;
      const Bytes end = start + fresh - std::min(fresh - 1_B, exchange.chunk - source.bytes);
      const std::uint64_t last = (end - 1_B) / page;
      live += first_before == first ? 0 : 1;
      total += static_cast<double>(last - first) + (last_before == first ? 0 : 1);
      if (last > first) {
        turns.push_back((start % page + per_turn / 2) % page / per_turn);
        last_part = std::min(last_part, end - page * last);
      }
      first_before = first;
      last_before = last;
    }
    std::ranges::sort(turns);
    phases = std::max(1.0, static_cast<double>(std::ranges::unique(turns).begin() - turns.begin()));

    const double per_stream = load.received / load.streams;
    const double per_byte = per_stream / real(load.bytes);
    const double ports = config.pod.station_ports;
    const double stations = config.pod.stations;
    const double in_page = std::min(real(page), real(load.bytes)) / real(load.bytes) * load.per_chunk;
    period = load.streams * std::max(1.0, real(page) * per_byte);
    after_last_crossing = load.streams * std::max(1.0, real(last_part) * per_byte);
    stragglers = page % per_turn == 0_B || exchange.stride % per_turn == 0_B ? 0 : (load.streams - 1) / 2;
    warm_requests = load.streams * real(load.bytes - fresh) * per_byte;
    if (load.paired) {
      planes_at_station = std::clamp(sources / stations / load.streams, 1.0, ports);
      at_station = std::min(total, planes_at_station * load.streams * std::ceil(real(fresh) / real(page)));
      live_at_station = std::min(live, planes_at_station * load.streams);
      stations_per_page = std::min(stations, sources / live);
    } else {
      planes_at_station = std::clamp(sources * load.per_chunk / stations / load.received, 1.0, ports);
      per_visit = std::clamp(in_page / stations, 1.0, ports);
      at_station = std::min(total, load.received * planes_at_station);
      live_at_station = std::min(live, load.streams * planes_at_station / per_visit);
      stations_per_page = std::min({stations, in_page * sources / live, real(page) / real(config.fabric.request_size)});
    }
  }

  double total = 0;
  /// In use at one time: one for each source, or fewer if they share pages.
  double live = 0;
  double at_station = 0;
  double live_at_station = 0;
  double stations_per_page = 0;
  /// The planes of a split station that carry requests, and those among them that a source's page uses.
  double planes_at_station = 1;
  double per_visit = 1;
  /// The sources come to their next page at this many different moments.
  double phases = 1;

  // These count the requests of one plane.

  /// While each source passes through one page.
  double period = 0;
  double after_last_crossing = 0;
  /// To the old pages, behind the first request to a new one, where pages end in the middle of a stripe.
  double stragglers = 0;
  /// In `Warmth::tail`.
  double warm_requests = 0;

  [[nodiscard]] bool crossed() const { return total > live; }
};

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
        l2_overflow(overflow(pages.live, config.l2.entries, config.l2.ways, exchange.stride, config.mmu.page_size)) {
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

}  // namespace ratsim::detail
