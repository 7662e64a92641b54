#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "ratsim/analytic/detail/miss_burst.hpp"
#include "ratsim/analytic/detail/thrashing.hpp"

namespace ratsim::detail {

/// When the last translated request of an exchange passes the port into the receiver, as the longest of its
/// bounds. docs/estimate.md derives them.
class ClosedForm {
 public:
  ClosedForm(const Exchange& exchange, const Egress& egress, const Config& config)
      : config_(&config),
        load_(egress.load()),
        out_(egress[Link::scale_up]),
        pages_(exchange, load_, config),
        misses_(exchange, pages_, config),
        flow_(egress, pages_, config),
        thrashing_(load_, pages_, misses_, flow_, config),
        trip_(egress.round_trip(out_)) {
    std::vector<FirstRequest> requests = first_requests(exchange, egress);
    first_arrival_ = requests.front().time;
    cold_ = MissBurst(load_, pages_, misses_, flow_, config, exchange.warmth).stalls(requests, load_.received);
    if (pages_.crossed()) {
      time_crossing(std::move(requests));
    }
  }

  [[nodiscard]] Bound ideal() const {
    return longest({last_arrival(), flow_.ahead_by(load_.received - 1, {}).after(first_arrival_)});
  }

  [[nodiscard]] Bound translated() const {
    Bound bound = longest({last_request(), queued(), thrashed()});
    for (const Stall& stall : cold_) {
      bound = longest({bound, after(stall)});
    }
    return bound;
  }

  [[nodiscard]] Nanos mean_latency(Nanos added) const {
    Nanos first_wait{};
    for (const Stall& stall : cold_) {
      first_wait += (stall.done - misses_.l1 - first_arrival_) / static_cast<double>(cold_.size());
    }
    const Nanos gap = flow_.arrival_gap;
    const double cold = std::clamp(first_wait / gap + 1, 1.0, std::max(1.0, std::min(load_.received, flow_.in_flight())));
    const Nanos drain = std::min(cold / pages_.live_at_station, 1.0 * config_->l1.mshr_targets) * misses_.cycle / 2;
    const double cold_share = cold / load_.received;
    const Nanos flowing = misses_.l1 + cold_share * (first_wait - (cold - 1) * gap / 2 + drain) +
                          (1 - cold_share) * (mean_crossing_ + thrashing_.mean_refill);
    if (queued().time < translated().time) {
      return flowing;
    }
    // A backlog grows as far as the windows let it, which Little's law turns into a wait.
    const Nanos each = queued().time / load_.received;
    return std::max(flowing, std::min({(first_wait + added) / 2, flow_.tags.size * each - flow_.tags.loop,
                                       std::min(flow_.credits.size, load_.received) * each - flow_.credits.loop}));
  }

  /// Tags are taken at once, and come back over the last part of a run that takes `time`.
  [[nodiscard]] Nanos mean_round_trip(Nanos time, Nanos latency) const {
    if (out_.span.bottleneck == Resource::issue_port) {
      return trip_ + latency;
    }
    const double held = std::min(load_.sent, out_.tags);
    const Nanos steady = (translated().time - cold_.front().done) / load_.sent;
    const Nanos returning = (held - 1) * (load_.sent > held && translated().bottleneck == Resource::tags ? out_.gap.time : steady);
    return std::max(trip_ + latency, held / load_.sent * (time - returning / 2));
  }

 private:
  [[nodiscard]] std::vector<FirstRequest> first_requests(const Exchange& exchange, const Egress& egress) const {
    const double peers = exchange.fanout.translated();
    const double per_turn = load_.paired ? std::ceil(peers / load_.planes) : std::min(peers, load_.sent);
    std::vector<FirstRequest> requests;
    requests.reserve(exchange.sources.size());
    for (const Source& source : exchange.sources) {
      const Nanos gap = std::max(source.crosses_spine ? out_.gap.time : out_.hold, egress.issue_gap());
      std::size_t page = 0;
      if (!requests.empty()) {
        const Bytes size = config_->mmu.page_size;
        const FirstRequest& before = requests.back();
        page = before.page + ((before.npa - Npa{}) / size == (source.start - Npa{}) / size ? 0 : 1);
      }
      requests.push_back({out_.reach + (source.crosses_spine ? out_.detour : Nanos{}) +
                              std::floor(source.place * per_turn / peers) * std::max(gap * shortest_request(source), egress.issue_gap()),
                          source.start, page, per_turn * gap});
    }
    std::ranges::stable_sort(requests, {}, [](const FirstRequest& request) { return request.time.count(); });
    return requests;
  }

  /// A chunk's ragged ends pass the ports faster than whole requests, and so start its page's walk sooner.
  [[nodiscard]] double shortest_request(const Source& source) const {
    if (config_->fabric.routing != Routing::stripe) {
      return 1;
    }
    const Bytes request = config_->fabric.request_size;
    const Bytes offset = (source.start - Npa{}) % request;
    Bytes shortest = std::min(request - offset, source.bytes);
    if (load_.per_chunk <= load_.planes) {
      shortest = std::min(shortest, (offset + source.bytes - 1_B) % request + 1_B);
    }
    return time_for(real(shortest + config_->fabric.header_size), plane_rate(*config_)) / out_.hold;
  }

  /// Sources that cross together repeat the first turn with warm walk caches.
  void time_crossing(std::vector<FirstRequest> requests) {
    const Nanos pace = flow_.pace(misses_.l1);
    const double together = std::ceil(static_cast<double>(requests.size()) / pages_.phases);
    const Nanos turn = load_.streams * flow_.arrival_gap;
    requests.resize(static_cast<std::size_t>(together));
    for (std::size_t at = 0; at < requests.size(); ++at) {
      requests[at] = {static_cast<double>(at) / together * turn, {}, at, turn};
    }
    const std::vector<Stall> stalls =
        MissBurst(load_, pages_, misses_, flow_, *config_, std::nullopt).stalls(requests, pages_.period);
    Nanos mean_wait{};
    for (const Stall& stall : stalls) {
      crossing_ = longest({crossing_, {stall.done - misses_.l1 - stall.passed * pages_.phases * pace, Resource::none, stall.cause}});
      mean_wait += (stall.done - misses_.l1 - stall.arrival) / static_cast<double>(stalls.size());
    }
    mean_wait = std::min(mean_wait, crossing_.time);
    // Requests that follow the first to a page wait for what is left of its miss.
    const Nanos in_page = pages_.period * pace;
    const Nanos mean = in_page > mean_wait ? mean_wait * (mean_wait / in_page) / 2 : mean_wait - (in_page - load_.streams * pace) / 2;
    mean_crossing_ = mean * (1 - pages_.live / pages_.total);
  }

  [[nodiscard]] Bound last_arrival() const { return out_.span.after(out_.reach + out_.detour); }

  /// The senders set the pace, and only the last pages' waits are left at the end.
  [[nodiscard]] Bound last_request() const {
    const Bound hit{last_arrival().time + misses_.l1, last_arrival().bottleneck, Resource::l1_hits};
    Bound bound = hit;
    if (thrashing_.pace > Nanos{} && load_.received > load_.streams && last_arrival().time > cold_.front().done) {
      bound = longest({bound, {hit.time + thrashing_.refill, hit.bottleneck, thrashing_.cause}});
    }
    if (pages_.crossed()) {
      const double behind = pages_.after_last_crossing - 1;
      const Nanos made_up = behind * (flow_.arrival_gap - flow_.hold / pages_.phases);
      bound = longest({bound, {hit.time + crossing_.time - made_up, hit.bottleneck, crossing_.added_by}});
    }
    return bound;
  }

  /// The end of the run, by the requests that cannot have passed before a stall of the first turn is over.
  [[nodiscard]] Bound after(const Stall& stall) const {
    const Misses& m = misses_;
    const double fresh = load_.received - pages_.warm_requests;
    // Requests to a page that the L1 holds overtake those that wait, unless those fill a window.
    const double overtaking = fresh < std::min(flow_.in_flight(), flow_.targets.size)
                                  ? std::clamp((stall.done - m.l1 - stall.arrival) / flow_.pace(m.l1) - fresh, 0.0, pages_.warm_requests)
                                  : 0;
    const double ahead = std::max(0.0, load_.received - 1 - stall.passed - overtaking);
    const Bound hits = flow_.ahead_by(ahead, m.l1);
    const Bound rest = longest({hits, crossing_all(ahead), station_limited(ahead, stall)});
    const Bound cause = longest({{stall.done - stall.arrival, stall.cause},
                                 {hits.time - flow_.ahead_by(ahead, {}).time, Resource::l1_hits},
                                 {rest.time - hits.time, rest.added_by}});
    const bool queues = cause.bottleneck != Resource::cold_walk && cause.bottleneck != Resource::l1_hits &&
                        cause.bottleneck != Resource::l2_hits && cause.bottleneck != Resource::page_crossings;
    const Nanos smear = rest.bottleneck == Resource::tags ? (1 - out_.far) * out_.detour : Nanos{};
    return {stall.done + rest.time + smear,
            queues && cause.time > rest.time ? cause.bottleneck : rest.bottleneck, cause.bottleneck};
  }

  /// What the MSHRs took in while they waited drains from each at one a cycle, beside the rest.
  [[nodiscard]] Bound station_limited(double ahead, const Stall& stall) const {
    const double taken = std::min({ahead, flow_.targets.size, flow_.in_flight(), (stall.done - misses_.l1 - first_arrival_) / std::max(flow_.targets.gap, flow_.arrival_gap)});
    const Bound clock{std::max(ahead - taken, taken / pages_.live_at_station) * flow_.targets.gap, Resource::mmu_clock,
            Resource::mmu_clock};
    if (taken < flow_.targets.size || stall.done - misses_.l1 - stall.arrival < flow_.targets.size / pages_.live_at_station * flow_.arrival_gap) {
      return clock;
    }
    // A request that found its MSHR full begins its lookup only now.
    return longest({clock, {misses_.l1 + (ahead - taken) * flow_.hold, Resource::links, Resource::l1_mshr_targets}});
  }

  /// The time for `ahead` more requests, with the page crossings among them.
  [[nodiscard]] Bound crossing_all(double ahead) const {
    if (!pages_.crossed()) {
      return {};
    }
    const Nanos hit = misses_.l1 + thrashing_.mean_refill;
    Bound bound = flow_.ahead_by(ahead, hit + mean_crossing_);
    const double last = std::min(ahead, load_.received - pages_.warm_requests - pages_.after_last_crossing);
    // A crossing that fills a window delays all that is behind it, but only once in each of the window's rounds.
    const auto stalled = [&](double window, double apart, Resource resource, const auto& across) {
      const double hop = std::ceil(window / apart - 1e-9) * apart;
      const double skipped = last - std::floor(last / apart + 1e-9) * apart;
      const double hops = std::floor((last + (skipped > 0 ? apart - skipped : 0)) / hop + 1e-9);
      if (hops >= 1) {
        const double first = last - (hops - 1) * hop;
        const Nanos opening = first + 1e-9 >= window ? across(first) + crossing_.time : Nanos{};
        bound = longest({bound, {opening + (hops - 1) * (across(hop) + crossing_.time) + flow_.ahead_by(ahead - last, hit).time, resource}});
      }
    };
    if (pages_.phases == 1) {
      stalled(flow_.credits.size, pages_.period, Resource::credits, [&](double hop) { return flow_.across_credits(hop, hit) - pages_.stragglers * flow_.hold; });
      stalled(flow_.tags.size, pages_.period, Resource::tags, [&](double hop) { return flow_.across_tags(hop, hit); });
    }
    bound.added_by = crossing_.added_by;
    const Bound windows = bound;
    stalled(flow_.targets.size + 1, pages_.period / pages_.phases, Resource::l1_mshr_targets,
            [&](double hop) { return misses_.l1 + (hop - flow_.targets.size) * flow_.targets.gap; });
    return bound.time > windows.time ? Bound{bound.time, bound.bottleneck, bound.bottleneck} : windows;
  }

  /// A part of the MMU cannot keep up with the new pages or with the requests.
  [[nodiscard]] Bound queued() const {
    const Misses& m = misses_;
    Bound bound{first_arrival_ + m.l1 + (load_.received - 1) * flow_.targets.gap, Resource::mmu_clock, Resource::mmu_clock};
    if (!pages_.crossed()) {
      return bound;
    }
    const auto batches = [&](double pages, double size, Nanos loop, Resource resource) {
      const double rounds = std::ceil(pages / size) - 1;
      const double last_batch = (pages - rounds * size) / pages * (load_.received - pages_.warm_requests);
      if (rounds > 0 && loop > Nanos{}) {
        bound = longest({bound, {cold_.front().done + rounds * loop + (last_batch - 1) * flow_.hold, resource, resource}});
      }
    };
    batches(pages_.total, config_->walker.count, m.walk, Resource::walkers);
    batches(pages_.total, config_->l2.mshrs, m.walk > Nanos{} ? m.l2 + m.walk : Nanos{}, Resource::l2_mshrs);
    batches(pages_.at_station, config_->l1.mshrs, m.l1 + m.l2 + m.walk, Resource::l1_mshrs);
    const Nanos lookups = pages_.total * pages_.stations_per_page * m.lookup;
    return longest({bound, {first_arrival_ + m.l1 + lookups + m.l2 + m.walk, Resource::l2_ports, Resource::l2_ports}});
  }

  /// Requests that get in during the first turn's misses merge with them. The rest meet a thrashing L1.
  [[nodiscard]] Bound thrashed() const {
    if (thrashing_.pace == Nanos{}) {
      return {};
    }
    const Thrashing& t = thrashing_;
    // The L1 begins to lose pages with the first fill that finds it full.
    const Stall& full = cold_[static_cast<std::size_t>(misses_.l1_entries / pages_.live_at_station * static_cast<double>(cold_.size()))];
    const Nanos blocked = cold_.back().accepted;
    const double merged = std::min({full.passed + std::min(flow_.in_flight(), flow_.targets.size),
                                    (full.done - first_arrival_) / flow_.arrival_gap,
                                    load_.streams + std::max(0.0, (full.done - blocked) / flow_.targets.gap)});
    if (std::max(merged, load_.streams) >= load_.received) {
      return {};
    }
    const Bound windows = flow_.ahead_by(load_.received - 1 - full.passed, misses_.l1 + t.mean_refill);
    const Nanos refills = std::max(full.done, blocked) + (load_.received - merged) * t.pace;
    return longest({{full.done + windows.time + (windows.bottleneck == Resource::links ? Nanos{} : t.refill - t.mean_refill), windows.bottleneck, t.cause},
                    {t.pace > flow_.pace(misses_.l1) ? refills + t.refill : Nanos{}, t.cause, t.cause}});
  }

  const Config* config_;
  Load load_;
  Outflow out_;
  Pages pages_;
  Misses misses_;
  FlowControl flow_;
  Thrashing thrashing_;
  Nanos trip_;
  Nanos first_arrival_{};
  std::vector<Stall> cold_;
  /// What a crossing costs beyond a hit, and the mean of that over all requests.
  Bound crossing_;
  Nanos mean_crossing_{};
};

}  // namespace ratsim::detail
