#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/analytic/detail/inflow.hpp"

namespace ratsim::detail::analytic {

/// A source's first request to a page.
struct FirstRequest {
  Nanos time{};
  Npa npa{};
  /// Its page's number among the live ones.
  std::size_t page = 0;
  /// Until the source's next request on the same plane.
  Nanos turn{};
};

/// A source's wait for its page, which the requests behind it cannot make up for.
struct Stall {
  Nanos arrival{};
  Nanos turn{};
  Nanos accepted{};
  Nanos done{};
  Resource cause = Resource::none;
  /// The most requests, of sources whose pages came earlier, that can have passed by then.
  double passed = 0;
};

/// Every source comes to a new page within one turn. Each miss waits for earlier ones at the windows, the
/// MSHRs, the L2's ports and the walkers, so one pass over the sources gives all their times.
class MissBurst {
 public:
  /// Without `warmth`, each walk is one of the steady state.
  MissBurst(const Inflow& in, std::optional<Warmth> warmth) : in_(&in), warmth_(warmth) {}

  /// `requests` are in order of time, and the plane has `count` in all. The result is in order of `done`.
  [[nodiscard]] std::vector<Stall> stalls(std::span<const FirstRequest> requests, double count) && {
    const double on_plane = in_->load.on_plane;
    const double at_station = std::min(in_->pages.planes_per_page, on_plane * in_->pages.planes_at_station);
    std::vector<Page> pages(requests.size());
    Bound blocked;
    auto left = static_cast<double>(requests.size());
    for (const FirstRequest& request : requests) {
      // The sources of the busiest plane are spread evenly among the others, and the last is one of them.
      const bool here = floor_of(-left * on_plane) < floor_of((1 - left) * on_plane);
      left -= 1;
      Page& page = pages[request.page];
      Bound accepted = longest({here ? admitted(request.time) : Bound{request.time}, blocked});
      if (!page.in_l2) {
        accepted = longest({accepted, {freed(l1_mshrs_, mshr_window()), Resource::l1_mshrs}});
        blocked = accepted.bottleneck == Resource::l1_mshrs ? accepted : blocked;
        page.in_l2 = fetch(request, accepted);
      }
      if (here) {
        if (!page.in_l1) {
          page.in_l1 = longest({*page.in_l2, refill(accepted.time)});
        }
        const Bound done = longest({{accepted.time + in_->misses.l1, accepted.bottleneck}, *page.in_l1});
        stalls_.push_back({request.time, request.turn, accepted.time, done.time,
                           done.bottleneck == Resource::none ? Resource::l1_hits : done.bottleneck});
      }
      page.waiting += at_station;
      if (page.waiting > in_->config->l1.mshr_targets) {
        blocked = longest({blocked, {page.in_l2->time, Resource::l1_mshr_targets}});
      }
    }
    count_passed(count, blocked.time);
    return std::move(stalls_);
  }

 private:
  struct Page {
    std::optional<Bound> in_l2{};
    std::optional<Bound> in_l1{};
    double waiting = 0;
  };

  /// When a window of `size` places, which were given up at `ends`, has room for one more.
  [[nodiscard]] static Nanos freed(const std::vector<Nanos>& ends, double size) {
    return static_cast<double>(ends.size()) < size
               ? Nanos{}
               : ends[ends.size() - static_cast<std::size_t>(std::ceil(size))];
  }

  [[nodiscard]] double mshr_window() const {
    return in_->config->l1.mshrs * in_->pages.live / in_->pages.live_at_station;
  }

  [[nodiscard]] Bound admitted(Nanos time) {
    Bound at{std::max(time, last_admitted_ + in_->load.hold)};
    for (const Window& window : {in_->flow.credits, in_->flow.tags}) {
      if (window.size >= 1 && static_cast<double>(stalls_.size()) >= window.size) {
        const Stall& before = stalls_[stalls_.size() - static_cast<std::size_t>(window.size)];
        at = longest({at, {before.done + window.loop, before.cause}});
      }
    }
    last_admitted_ = at.time;
    return at;
  }

  [[nodiscard]] Bound refill(Nanos accepted) const {
    if (warmth_ && warmth_->in_l1) {
      return {};
    }
    return {accepted + in_->misses.l1 + in_->misses.l2, Resource::l2_hits};
  }

  /// When the last station has the page, and what it waited for longest.
  [[nodiscard]] Bound fetch(const FirstRequest& request, const Bound& accepted) {
    const Misses& m = in_->misses;
    if (warmth_ && warmth_->in_l1) {
      return {};
    }
    const Nanos for_port = std::max(accepted.time + m.l1, l2_free_);
    const bool hit =
        (warmth_ && warmth_->in_l2) || (in_->config->range.entries > 0 && for_port >= range_loaded());
    const Nanos lookup = hit ? for_port : std::max(for_port, freed(walk_ends_, in_->config->l2.mshrs));
    l2_free_ = lookup + in_->pages.stations_per_page * m.lookup;
    Nanos ready = l2_free_ - m.lookup + m.l2;
    Bound cause{m.l2, Resource::l2_hits};
    if (!hit) {
      const Nanos start = std::max(lookup + m.l2, freed(walk_ends_, in_->config->walker.count));
      walk_ends_.push_back(walk(request.npa, start));
      ready = std::max(ready, walk_ends_.back());
      cause = longest({{m.l2 + walk_ends_.back() - start,
                        warmth_ && warmth_->levels == 0 ? Resource::cold_walk : Resource::page_crossings},
                       {start - lookup - m.l2, Resource::walkers},
                       {lookup - for_port, Resource::l2_mshrs}});
    }
    // The wait for a port may only be a wait behind a lookup that found no MSHR.
    const Resource ports = lookup > for_port ? Resource::l2_mshrs : Resource::l2_ports;
    cause = longest({cause,
                     {for_port - accepted.time - m.l1, ports},
                     {accepted.bottleneck == Resource::none ? Nanos{} : accepted.time - request.time,
                      accepted.bottleneck}});
    l1_mshrs_.push_back(ready);
    return {ready, cause.bottleneck};
  }

  [[nodiscard]] Nanos range_loaded() const {
    if (!warmth_ || warmth_->levels > 0) {
      return {};
    }
    return walk_ends_.empty() ? Nanos::max() : walk_ends_.front() + in_->misses.read;
  }

  /// When a walk ends. It reads every level that no earlier walk has read by its start.
  [[nodiscard]] Nanos walk(Npa npa, Nanos start) {
    const Misses& m = in_->misses;
    if (!warmth_) {
      return start + m.walk;
    }
    const auto entry = [&](std::uint32_t level) {
      return std::pair{level, npa.value() >> in_->config->mmu.level_shifts[level]};
    };
    std::uint32_t level = m.leaf_level;
    for (; level > warmth_->levels; --level) {
      if (const auto found = cached_.find(entry(level - 1));
          found != cached_.end() && found->second <= start) {
        break;
      }
    }
    Nanos time = start + m.probe + m.read;
    for (; level < m.leaf_level; ++level, time += m.read) {
      Nanos& since = cached_.try_emplace(entry(level), time).first->second;
      since = std::min(since, time);
    }
    return time;
  }

  /// The sources that still wait fill the windows, so those that have their pages get only so far ahead.
  void count_passed(double count, Nanos blocked_until) {
    std::ranges::sort(stalls_, {}, [](const Stall& stall) {
      return std::tuple{stall.done.count(), stall.accepted.count(), stall.arrival.count()};
    });
    const double window = in_->flow.in_flight();
    double ready = 0;
    double rate = 0;
    double head_start = 0;
    for (Stall& stall : stalls_) {
      const double share = ready / static_cast<double>(stalls_.size());
      const double arrived = ready + (stall.done - in_->misses.l1).count() * rate - head_start;
      stall.passed = std::max(
          ready,
          std::min({arrived, (stall.done - stalls_.front().done) / in_->load.hold,
                    ready + share * (stall.done - in_->misses.l1 - blocked_until) / in_->flow.targets.gap,
                    share * std::min({count, window / (1 - share), in_->flow.targets.size})}));
      ready += 1;
      rate += 1 / stall.turn.count();
      head_start += stall.arrival / stall.turn;
    }
  }

  const Inflow* in_;
  std::optional<Warmth> warmth_;
  std::vector<Stall> stalls_;
  Nanos last_admitted_ = Nanos::min();
  Nanos l2_free_{};
  /// When each miss gave up its L1 MSHR, and each walk its walker and L2 MSHR.
  std::vector<Nanos> l1_mshrs_;
  std::vector<Nanos> walk_ends_;
  /// When each entry entered its level's walk cache.
  std::map<std::pair<std::uint32_t, std::uint64_t>, Nanos> cached_;
};

}  // namespace ratsim::detail::analytic
