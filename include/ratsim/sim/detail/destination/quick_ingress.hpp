#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "ratsim/sim/detail/destination/ingress_pipeline.hpp"

namespace ratsim::detail {

template <class T>
concept HitSource = requires(T& hits, Npa npa, TenantId tenant, Cycles arrival) {
  static_cast<bool>(hits.look_up(npa, tenant));
  hits.accept(arrival);
  hits.accept_many(1U, arrival);
  { hits.free_from() } -> std::same_as<Cycles>;
  { hits.latency() } -> std::same_as<Cycles>;
  { hits.done() } -> std::same_as<Cycles>;
  { hits.page_size() } -> std::same_as<Bytes>;
  { hits.skips_repeats() } -> std::same_as<bool>;
};

/// The short cuts of an `IngressPipeline`, which work on its packets as they are stored.
class QuickIngress : private IngressPipeline {
 public:
  explicit QuickIngress(const IngressPipeline& here) : IngressPipeline(here) {}

  /// Takes the stores that hit, after the first `skip` packets, from the
  /// switch to their acknowledgements with no records. Returns how many packets have been passed then.
  template <HitSource Hits>
  [[gnu::always_inline]] std::size_t pass_hits(std::size_t skip, Hits& hits) const {
    for (bool all_hit = !waiting(); all_hit && skip < size() && has_credit();) {
      Stretch stretch = stretch_at(skip).at_most(terminal_->egress_port.credits_known());
      const std::uint64_t copies = std::exchange(stretch.copies, 0);
      std::span<const Packet> partial;
      while (all_hit && stretch.copies < copies) {
        const auto [hit, same_pages] = look_up(stretch, stretch.skipped + stretch.copies, hits);
        all_hit = hit.size() == stretch.pattern.size();
        partial = all_hit ? partial : hit;
        stretch.copies = std::min(copies, stretch.copies + (all_hit ? same_pages : 0));
      }
      if (const std::optional<Cycles> last = stretch.copies < fewest_in_run
                                                 ? std::nullopt
                                                 : time_repeat(stretch, hits.free_from(), hits.latency())) {
        hits.accept_many(stretch.size(), *last);
        worker_->repeated_hits += stretch.size();
      } else if (stretch.copies > 0) {
        time_hits(stretch, hits);
      }
      if (!partial.empty()) {
        time_hits({partial, stretch.skipped + stretch.copies, 1, stretch.shift}, hits);
      }
      skip += stretch.size() + partial.size();
    }
    return skip;
  }

 private:
  static constexpr std::uint64_t fewest_in_run = 3;

  /// Returns the leading stores of one copy that hit, and how many copies that stands for. Those that stay on
  /// the same pages need no lookup, if the TLB ignores repeats.
  template <HitSource Hits>
  [[gnu::always_inline]] std::pair<std::span<const Packet>, std::uint64_t> look_up(const Stretch& stretch,
                                                                                   std::uint64_t copy,
                                                                                   Hits& hits) const {
    const Bytes further_by = stretch.shift.npa * copy;
    const std::uint64_t in_page = hits.page_size().count() - 1;
    std::uint64_t furthest = 0;
    const auto missed = std::ranges::find_if_not(stretch.pattern, [&](const Packet& packet) {
      const Npa npa = packet.npa + further_by;
      furthest = std::max(furthest, npa.value() & in_page);
      return packet.header.is_unicast_store() && hits.look_up(npa, tenant_of(packet.header));
    });
    return {{stretch.pattern.begin(), missed},
            hits.skips_repeats() && stretch.shift.npa > 0_B
                ? Bytes(in_page - furthest) / stretch.shift.npa + 1
                : 1};
  }

  /// Calls `arrive` with each request and its cycle at the station. Returns the sum of those times, which may
  /// wrap; or, if `arrive` returns false, changes nothing.
  template <bool AllFull, bool Limited, std::predicate<PacketHeader, Cycles> Arrive>
  [[nodiscard, gnu::always_inline]] std::optional<std::uint64_t> pass_egress_port(const Stretch& stretch,
                                                                                  Arrive arrive) const {
    const Path& path = plane_->path();
    const Picoseconds full_hold = path.full_hold();
    const Picoseconds* const holds = path.holds.get();
    const Divisor period = *clock_->whole_period();
    SwitchEgressPort& port = terminal_->egress_port;
    SwitchEgressPort::Progress progress = port.begin();
    const std::uint64_t to_edge = ticks(path.from_far_port) + period.value() - 1;
    std::uint64_t edges = 0;
    for (std::uint64_t copy = stretch.skipped; copy < stretch.skipped + stretch.copies; ++copy) {
      const Picoseconds to_port = path.to_far_port + stretch.shift.time * copy;
      for (const Packet& packet : stretch.pattern) {
        const Picoseconds left = port.pass_request<Limited>(
            progress, packet.time + to_port, AllFull ? full_hold : holds[packet.header.size_class()]);
        const Cycles edge(period.divide(ticks(left) + to_edge));
        if (!arrive(packet.header, edge)) [[unlikely]] {
          return std::nullopt;
        }
        edges += ticks(edge);
      }
    }
    port.end(progress);
    RoundTrips& trips = worker_->stats.round_trips;
    trips.fabric +=
        Picoseconds(edges * period.value() - stretch.sum_of_times() - ticks(progress.credit_delay));
    trips.credits += progress.credit_delay;
    return edges * period.value();
  }

  template <bool AllFull, std::predicate<PacketHeader, Cycles> Arrive>
  // NOLINTNEXTLINE(modernize-use-nodiscard): only a caller that may stop it needs the result
  [[gnu::always_inline]] std::optional<std::uint64_t> pass_egress_port(const Stretch& stretch,
                                                                       Arrive arrive) const {
    return plane_->path().credits ? pass_egress_port<AllFull, true>(stretch, arrive)
                                  : pass_egress_port<AllFull, false>(stretch, arrive);
  }

  template <HitSource Hits>
  [[gnu::always_inline]] void time_hits(const Stretch& stretch, Hits& hits) const {
    Finished* const first = worker_->timed.room_for(stretch.size());
    Finished* place = first;
    pass_egress_port<false>(stretch, [&](PacketHeader header, Cycles edge) {
      hits.accept(edge);
      *place++ = {hits.done(), edge, header.bits()};
      return true;
    });
    enter_stores({first, place});
  }

  /// The same for a stretch that repeats, provided that no request waits at the station and that the port
  /// into the GPU never pauses. Each sender's tags then come back at even intervals. Returns the last
  /// arrival, or changes nothing.
  [[nodiscard, gnu::noinline]] std::optional<Cycles> time_repeat(const Stretch& stretch, Cycles station_free,
                                                                 Cycles latency) const {
    const Path& path = plane_->path();
    const Clock& clock = *clock_;
    const Picoseconds hold = path.full_hold();
    const Picoseconds period = clock.time_of(1_cycles);
    const SwitchEgressPort& port = terminal_->egress_port;
    SwitchEgressPort::Progress trial = port.begin();
    const Picoseconds reached = stretch.first_time() + path.to_far_port;
    const Cycles first =
        clock.edge_at_or_after((path.credits ? port.pass_request<true>(trial, reached, hold)
                                             : port.pass_request<false>(trial, reached, hold)) +
                               path.from_far_port);
    if (hold < period || first < station_free) {
      return std::nullopt;
    }
    const Picoseconds in_l1 = clock.time_of(latency);
    Port& local_port = terminal_->local_port;
    const Picoseconds starts = later(local_port.free_at(), clock.time_of(first) + in_l1);
    Picoseconds due = starts - in_l1;
    Cycles last;
    const std::optional<std::uint64_t> arrived =
        pass_egress_port<true>(stretch, [&](PacketHeader /*header*/, Cycles edge) {
          last = edge;
          return period * edge.count() <= std::exchange(due, due + hold);
        });
    if (!arrived) {
      return std::nullopt;
    }
    const std::uint64_t count = stretch.size();
    local_port.pass(starts, hold * count);
    count_entered(
        count, in_l1 * count,
        Picoseconds(ticks(starts - in_l1) * count + ticks(hold) * (count * (count + 1) / 2) - *arrived));
    if (path.credits) {
      terminal_->egress_port.give_back_credits(count, [hold, first_back = starts + hold + path.from_far_port](
                                                          std::size_t at) { return first_back + hold * at; });
    }
    serve_runs(stretch, starts + hold);
    return last;
  }

  void serve_runs(const Stretch& stretch, Picoseconds first_entered) const {
    const Path& path = plane_->path();
    const Picoseconds interval = path.full_hold() * stretch.pattern.size();
    Picoseconds served = first_entered + path.to_memory;
    for (const Packet& packet : stretch.pattern) {
      const PacketHeader header = packet.header;
      returns_->runs.append() = {served + path.acknowledgement, interval,
                                 static_cast<std::uint32_t>(stretch.copies), header.peer()};
      if (own_flows_[header.flow()].served.count(header.bytes() * stretch.copies,
                                                 served + interval * (stretch.copies - 1))) [[unlikely]] {
        all_served(header, path.acknowledgement);
      }
      served += path.full_hold();
    }
  }
};

}  // namespace ratsim::detail
