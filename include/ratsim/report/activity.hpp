#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/mmu/request.hpp"
#include "ratsim/report/detail/time_bins.hpp"

namespace ratsim {

/// One stretch of a run.
struct ActivityBin {
  Cycles start{};
  /// The requests that arrive in it, and their latencies.
  std::uint64_t requests = 0;
  Cycles least_latency{};
  Cycles total_latency{};
  Cycles most_latency{};
  /// The most pages that any one GPU has live at once. A page is live from its first arrival until its last
  /// request is done.
  std::uint64_t live_pages = 0;

  friend constexpr bool operator==(const ActivityBin&, const ActivityBin&) = default;
};

namespace detail {

struct Latencies {
  std::uint64_t requests = 0;
  Cycles least{};
  Cycles total{};
  Cycles most{};

  void merge(const Latencies& other) {
    if (other.requests > 0) {
      least = requests == 0 ? other.least : earlier(least, other.least);
      requests += other.requests;
      total += other.total;
      most = later(most, other.most);
    }
  }
};

}  // namespace detail

/// An observer that follows latency and live pages over time. Its memory grows only with the pages touched.
/// Pass it as `std::ref(activity)`.
class Activity {
 public:
  explicit Activity(const Config& config) : layout_(config) {}

  void operator()(const Completion& done, GpuId destination) {
    const Cycles arrival = done.request.arrival;
    const Cycles latency = done.latency();
    latencies_.at(arrival).merge({.requests = 1, .least = latency, .total = latency, .most = latency});
    const PageKey page = layout_.page_of(done.request.npa, done.request.tenant);
    Life& life = lives_[destination].try_emplace(page.bits(), Life{arrival, done.done}).first->second;
    life = {detail::earlier(life.begin, arrival), detail::later(life.end, done.done)};
  }

  /// At most 512 equal stretches, from the first arrival to the last.
  [[nodiscard]] std::vector<ActivityBin> bins() const {
    std::vector<ActivityBin> bins;
    for (const detail::Latencies& cell : latencies_.cells()) {
      bins.push_back({.start = latencies_.start_of(bins.size()),
                      .requests = cell.requests,
                      .least_latency = cell.least,
                      .total_latency = cell.total,
                      .most_latency = cell.most});
    }
    for (const auto& [gpu, lives] : lives_) {
      count_live(lives, bins);
    }
    return bins;
  }

 private:
  struct Life {
    Cycles begin;
    Cycles end;
  };
  using Lives = std::unordered_map<std::uint64_t, Life>;

  void count_live(const Lives& lives, std::vector<ActivityBin>& bins) const {
    std::vector<std::pair<std::int64_t, bool>> changes;  // within a cycle, ends come first
    for (const auto& [page, life] : lives) {
      changes.emplace_back(life.begin.count(), true);
      changes.emplace_back(life.end.count(), false);
    }
    std::ranges::sort(changes);
    std::uint64_t live = 0;
    auto change = changes.begin();
    for (ActivityBin& bin : bins) {
      for (; change != changes.end() && change->first == bin.start.count() && !change->second; ++change) {
        --live;
      }
      bin.live_pages = std::max(bin.live_pages, live);
      for (; change != changes.end() && Cycles(change->first) < bin.start + latencies_.width(); ++change) {
        live = change->second ? live + 1 : live - 1;
        bin.live_pages = change->second ? std::max(bin.live_pages, live) : bin.live_pages;
      }
    }
  }

  TableLayout layout_;
  detail::TimeBins<detail::Latencies> latencies_{512};
  std::map<GpuId, Lives> lives_;
};

}  // namespace ratsim
