#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>

#include "ratsim/analytic/detail/load.hpp"

namespace ratsim::detail::analytic {

/// The pages that an exchange brings to a receiver, and the part of them that its busiest station sees.
struct Pages {
  Pages(const Exchange& exchange, const Load& load, const Config& config) {
    // The end of a chunk may take another path, and what is left of it may lie in a known page.
    const Bytes fresh = std::clamp(exchange.chunk - exchange.warmth.tail, 1_B, load.bytes);
    count_at_receiver(exchange, fresh, load, config);
    count_at_station(static_cast<double>(exchange.sources.size()), fresh, load, config);
  }

  double total = 0;
  /// In use at one time: one for each source, or fewer if they share pages.
  double live = 0;
  double at_station = 0;
  double live_at_station = 0;
  double stations_per_page = 0;
  /// The planes of a split station that carry requests, and those among them that one source's page uses.
  double planes_at_station = 1;
  double planes_per_page = 1;
  /// One source in this many comes to a new page in the same turn. With 1, all are in step.
  double phases = 1;

  // These count the requests of one plane.

  /// While each source passes through one page.
  double period = 0;
  double after_last_crossing = 0;
  /// To the old pages, behind the first request to a new one, where pages end in the middle of a stripe.
  double stragglers = 0;
  /// In `Warmth::tail`.
  double warm_requests = 0;

  /// Whether any page is new after the first turn.
  [[nodiscard]] bool crossed() const { return total > live; }

 private:
  void count_at_receiver(const Exchange& exchange, Bytes fresh, const Load& load, const Config& config) {
    const Bytes page = config.mmu.page_size;
    const Bytes per_turn =
        config.fabric.request_size * static_cast<std::uint64_t>(load.paired ? 1 : load.planes);
    std::map<std::uint64_t, double> crossing_in_turn;
    double together = 1;
    std::optional<std::uint64_t> first_before;
    std::optional<std::uint64_t> last_before;
    Bytes last_part = page;
    for (const Source& source : exchange.sources) {
      const Bytes start = source.start - Npa{};
      const Bytes end = start + std::min(fresh, source.bytes - exchange.warmth.tail);
      const std::uint64_t first = start / page;
      const std::uint64_t last = (end - 1_B) / page;
      live += first_before == first ? 0 : 1;
      total += static_cast<double>(last - first) + (last_before == first ? 0 : 1);
      if (last > first) {
        together = std::max(together, ++crossing_in_turn[(start + per_turn / 2) % page / per_turn]);
        last_part = std::min(last_part, end - page * last);
      }
      first_before = first;
      last_before = last;
    }
    phases = static_cast<double>(exchange.sources.size()) / together;
    const double per_byte = load.received / real(load.bytes);
    period = std::max(load.streams, real(page) * per_byte);
    after_last_crossing = std::max(load.streams, real(last_part) * per_byte);
    stragglers = page % per_turn == 0_B || exchange.stride % per_turn == 0_B ? 0 : (load.streams - 1) / 2;
    warm_requests = real(load.bytes - fresh) * per_byte;
  }

  void count_at_station(double sources, Bytes fresh, const Load& load, const Config& config) {
    const double page = real(config.mmu.page_size);
    const double ports = config.pod.station_ports;
    const double stations = config.pod.stations;
    if (load.paired) {
      planes_at_station = std::clamp(sources / stations / load.streams, 1.0, ports);
      at_station = std::min(total, planes_at_station * load.streams * std::ceil(real(fresh) / page));
      live_at_station = std::min(live, planes_at_station * load.streams);
      stations_per_page = std::min(stations, sources / live);
      return;
    }
    const double in_page = std::min(1.0, page / real(load.bytes)) * load.per_chunk;
    planes_at_station = std::clamp(sources * load.per_chunk / stations / load.received, 1.0, ports);
    planes_per_page = std::clamp(in_page / stations, 1.0, ports);
    at_station = std::min(total, load.received * planes_at_station);
    live_at_station = std::min(live, load.streams * planes_at_station / planes_per_page);
    stations_per_page =
        std::min({stations, in_page * sources / live, page / real(config.fabric.request_size)});
  }
};

}  // namespace ratsim::detail::analytic
