#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/min_heap.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mechanism/walk_order.hpp"
#include "ratsim/mmu/page_walk_cache.hpp"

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
                      { cache.probe(npa, tenant, level) } -> std::same_as<std::uint32_t>;
                      cache.fill(level, npa, tenant);
                    };

/// A GPU's pool of page-table walkers, with their queue and their walk caches.
template <WalkCache Cache = PageWalkCache<>, WalkOrderPolicy Order = NamedWalkOrder>
class Walker {
 public:
  explicit Walker(const Config& config)
      : cache_(config),
        leaf_level_(TableLayout(config).leaf_level()),
        count_(detail::checked_count("walker.count", config.walker.count)),
        probe_latency_(
            detail::checked_cycles("pwc.latency", config.pwc.latency, detail::checked_clock(config))),
        read_latency_(detail::checked_nonzero_cycles("walker.read_latency", config.walker.read_latency,
                                                     detail::checked_clock(config))),
        pools_(
            detail::checked_count("isolation.walker_partitions", config.isolation.walker_partitions, count_),
            Pool{.ready = detail::make_order<Order>(config.walker.order), .free = 0}) {
    if (count_ % pools_.size() != 0) {
      throw ConfigError("isolation.walker_partitions",
                        fmt::format("{} does not divide walker.count, which is {}", pools_.size(), count_));
    }
    for (Pool& pool : pools_) {
      pool.free = count_ / config.isolation.walker_partitions;
    }
  }

  [[nodiscard]] Cache& cache() { return cache_; }
  [[nodiscard]] Cycles read_latency() const { return read_latency_; }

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
    end_reads(now, on_finished);
    start_walks(
        now, [this](const WalkRequest& /*walk*/) { return leaf_level_; },
        [](const WalkRequest& /*walk*/, Cycles /*ends*/) {});
  }

  /// The first half of `step`.
  template <std::invocable<const FinishedWalk&> OnFinished>
  void end_reads(Cycles now, OnFinished&& on_finished) {
    while (!active_.empty() && active_.top().read_ends <= now) {
      Active walk = active_.top();
      ++walk.result.reads;
      if (walk.level == walk.leaf) {
        active_.pop();
        ++pool_of(walk.result.request).free;
        walk.result.finished = now;
        on_finished(walk.result);
      } else {
        cache_.fill(walk.level++, walk.result.request.npa, walk.result.request.tenant);
        walk.read_ends += read_latency_;
        active_.replace_top(walk);
      }
    }
  }

  /// The second half, for a table whose leaves are at several levels. `on_started` is told when each walk
  /// will end.
  template <std::invocable<const WalkRequest&> LeafOf, std::invocable<const WalkRequest&, Cycles> OnStarted>
  void start_walks(Cycles now, LeafOf&& leaf_of, OnStarted&& on_started) {
    for (; !not_ready_.empty() && not_ready_.front().ready <= now; not_ready_.pop()) {
      pool_of(not_ready_.front()).ready.push(not_ready_.front());
    }
    for (Pool& pool : pools_) {
      for (; pool.free > 0 && !pool.ready.empty(); --pool.free) {
        const WalkRequest walk = pool.ready.pop();
        const std::uint32_t leaf = leaf_of(walk);
        const std::uint32_t level = cache_.probe(walk.npa, walk.tenant, leaf);
        const Cycles first_read = now + probe_latency_ + read_latency_;
        active_.push({.read_ends = first_read,
                      .start_order = started_++,
                      .level = level,
                      .leaf = leaf,
                      .result = {.request = walk, .started = now}});
        on_started(walk, first_read + read_latency_ * (leaf - level));
      }
    }
  }

 private:
  struct Pool {
    Order ready;
    std::uint32_t free;
  };
  struct Active {
    Cycles read_ends;
    std::uint64_t start_order;
    std::uint32_t level;
    std::uint32_t leaf;
    FinishedWalk result;

    [[nodiscard]] bool before(const Active& other) const {
      return read_ends != other.read_ends ? read_ends < other.read_ends : start_order < other.start_order;
    }
  };

  [[nodiscard]] Pool& pool_of(const WalkRequest& walk) { return pools_[walk.tenant % pools_.size()]; }

  Cache cache_;
  std::uint32_t leaf_level_;
  std::uint32_t count_;
  Cycles probe_latency_;
  Cycles read_latency_;
  std::vector<Pool> pools_;
  detail::Ring<WalkRequest> not_ready_;
  detail::MinHeap<Active> active_;
  std::uint64_t started_ = 0;
};

}  // namespace ratsim
