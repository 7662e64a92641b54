#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/min_heap.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mmu/page_walk_cache.hpp"
#include "ratsim/policy/walk_order.hpp"

namespace ratsim {

struct FinishedWalk {
  WalkRequest request{};
  Cycles started{};
  Cycles finished{};
  std::uint32_t reads = 0;
};

template <class T>
concept WalkCache = std::copyable<T> && std::constructible_from<T, const Config&> &&
                    requires(T& cache, std::uint32_t level, Npa npa, TenantId tenant) {
                      { cache.probe(npa, tenant) } -> std::same_as<std::uint32_t>;
                      cache.fill(level, npa, tenant);
                    };

/// A GPU's pool of page-table walkers, with their queue and their walk caches.
template <WalkCache Cache = PageWalkCache<>, WalkOrderPolicy Order = OldestFirst>
class Walker {
 public:
  explicit Walker(const Config& config)
      : cache_(config),
        leaf_level_(TableLayout(config).leaf_level()),
        count_(detail::checked_count("walker.count", config.walker.count)),
        probe_latency_(
            detail::checked_cycles("pwc.latency", config.pwc.latency, detail::checked_clock(config))),
        read_latency_(detail::checked_nonzero_cycles("walker.read_latency", config.walker.read_latency,
                                                     detail::checked_clock(config))) {}

  /// `walk.ready` must be later than every cycle that has been stepped.
  void request(const WalkRequest& walk) {
    not_ready_.insert_sorted(walk,
                             [](const WalkRequest& a, const WalkRequest& b) { return a.ready < b.ready; });
  }

  /// The next cycle that needs a `step`; empty when there is no work.
  [[nodiscard]] std::optional<Cycles> next_event() const {
    if (not_ready_.empty() || active_.size() == count_) {
      return active_.empty() ? std::nullopt : std::optional(active_.top().read_ends);
    }
    return active_.empty() ? not_ready_.front().ready
                           : std::min(active_.top().read_ends, not_ready_.front().ready);
  }

  /// Ends the reads that are due, and then starts walks. No cycle that `next_event` names may be skipped.
  template <std::invocable<const FinishedWalk&> OnFinished>
  void step(Cycles now, OnFinished&& on_finished) {
    while (!active_.empty() && active_.top().read_ends <= now) {
      Active walk = active_.top();
      ++walk.result.reads;
      if (walk.level == leaf_level_) {
        active_.pop();
        walk.result.finished = now;
        on_finished(walk.result);
      } else {
        cache_.fill(walk.level++, walk.result.request.npa, walk.result.request.tenant);
        walk.read_ends += read_latency_;
        active_.replace_top(walk);
      }
    }
    start_walks(now);
  }

 private:
  struct Active {
    Cycles read_ends;
    std::uint64_t start_order;
    std::uint32_t level;
    FinishedWalk result;

    [[nodiscard]] bool before(const Active& other) const {
      return read_ends != other.read_ends ? read_ends < other.read_ends : start_order < other.start_order;
    }
  };

  void start_walks(Cycles now) {
    for (; !not_ready_.empty() && not_ready_.front().ready <= now; not_ready_.pop()) {
      ready_.push(not_ready_.front());
    }
    while (active_.size() < count_ && !ready_.empty()) {
      const WalkRequest walk = ready_.pop();
      active_.push({.read_ends = now + probe_latency_ + read_latency_,
                    .start_order = started_++,
                    .level = cache_.probe(walk.npa, walk.tenant),
                    .result = {.request = walk, .started = now}});
    }
  }

  Cache cache_;
  std::uint32_t leaf_level_;
  std::uint32_t count_;
  Cycles probe_latency_;
  Cycles read_latency_;
  detail::Ring<WalkRequest> not_ready_;
  Order ready_{};
  detail::MinHeap<Active> active_;
  std::uint64_t started_ = 0;
};

}  // namespace ratsim
