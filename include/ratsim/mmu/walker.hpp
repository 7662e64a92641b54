#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <new>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/divisor.hpp"
#include "ratsim/core/detail/nearly_sorted.hpp"
#include "ratsim/core/detail/pool.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mechanism/table_formats.hpp"
#include "ratsim/mechanism/walk_order.hpp"
#include "ratsim/mmu/entry_bits.hpp"
#include "ratsim/mmu/occupancy.hpp"

namespace ratsim {

struct FinishedWalk {
  WalkRequest request{};
  Cycles started{};
  Cycles finished{};
  std::uint32_t reads = 0;
};

/// A pool of page-table walkers, with their queue.
template <PageTableFormat Format = NamedTable<>, WalkOrderPolicy Order = NamedWalkOrder>
class Walker {
 public:
  explicit Walker(const Config& config) : Walker(Setup(config)) {}
  explicit Walker(Setup& setup)
      : format_(make_part<Format>(setup)),
        leaf_level_(TableLayout(setup.config()).leaf_level()),
        count_(detail::checked_count("walker.count", setup.config().walker.count)),
        read_latency_(setup.nonzero_cycles("walker.read_latency", setup.config().walker.read_latency)),
        pools_(detail::checked_count("isolation.walker_partitions",
                                     setup.config().isolation.walker_partitions, count_),
               Pool{.ready = detail::make_order<Order>(setup), .free = 0}),
        pool_count_(pools_.size()) {
    if (count_ % pools_.size() != 0) {
      throw ConfigError("isolation.walker_partitions",
                        fmt::format("{} does not divide walker.count, which is {}", pools_.size(), count_));
    }
    for (Pool& pool : pools_) {
      pool.free = count_ / setup.config().isolation.walker_partitions;
    }
    setup.add_storage({.name = "walkers",
                       .entries = count_,
                       .data_bits = EntryBits(setup.config()).miss + EntryBits::pointer +
                                    EntryBits::to_number(leaf_level_ + 1)});
  }

  /// `walk.ready` must be no earlier than the last cycle that has been stepped.
  void request(const WalkRequest& walk) {
    not_ready_.insert_sorted(walk,
                             [](const WalkRequest& a, const WalkRequest& b) { return a.ready < b.ready; });
  }

  /// The next cycle that needs a `step`; empty when there is no work.
  [[nodiscard]] std::optional<Cycles> next_event() const {
    if (not_ready_.empty() || active_.size() == count_) {
      return active_.empty() ? std::nullopt : std::optional(active_.top().ends);
    }
    return active_.empty() ? not_ready_.front().ready
                           : std::min(active_.top().ends, not_ready_.front().ready);
  }

  /// Ends the reads that are due, and then starts walks. No cycle that `next_event` names may be skipped.
  template <std::invocable<const FinishedWalk&> OnFinished>
  void step(Cycles now, OnFinished&& on_finished) {
    end_reads(now, on_finished);
    start_walks(
        now, [](const WalkRequest& /*walk*/) { return true; },
        [this](const WalkRequest& /*walk*/) { return leaf_level_; },
        [](const WalkRequest& /*walk*/, Cycles /*ends*/) {});
  }

  /// The first half of `step`.
  template <std::invocable<const FinishedWalk&> OnFinished>
  void end_reads(Cycles now, OnFinished&& on_finished) {
    while (!active_.empty() && active_.top().ends <= now) {
      const Read read = active_.top();
      active_.pop();
      Walk& walk = walks_[read.walk];
      ++walk.result.reads;
      if (walk.result.reads == walk.plan.reads) {
        ++pool_of(walk.result.request).free;
        walk.result.finished = now;
        busy_.hold(walk.result.started, now);
        on_finished(walk.result);
        walks_.remove(read.walk);
      } else {
        if constexpr (detail::HasOnReadOfAccessAndLevel<Format>) {
          format_.on_read(walk.result.request.at(now), walk.plan.first_level + walk.result.reads - 1);
        }
        active_.emplace([&] { return Read{read.ends + read_latency_, read.start_order, read.walk}; });
      }
    }
  }

  /// The second half, for a table whose leaves are at several levels. `on_started` is told when each walk
  /// will end. A walk that is not `wanted` in its turn is dropped.
  template <std::predicate<const WalkRequest&> Wanted, std::invocable<const WalkRequest&> LeafOf,
            std::invocable<const WalkRequest&, Cycles> OnStarted>
  void start_walks(Cycles now, Wanted&& wanted, LeafOf&& leaf_of, OnStarted&& on_started) {
    for (; !not_ready_.empty() && not_ready_.front().ready <= now; not_ready_.pop()) {
      pool_of(not_ready_.front()).ready.push(not_ready_.front());
      ++queued_;
      // While all walkers are busy, cycles are skipped.
      queue_.reach(not_ready_.front().ready < now ? queued_ : 0);
    }
    for (Pool& pool : pools_) {
      while (pool.free > 0 && !pool.ready.empty()) {
        const WalkRequest walk = pool.ready.pop();
        --queued_;
        queue_.hold(walk.ready, now);
        if (!wanted(walk)) {
          continue;
        }
        --pool.free;
        const WalkPlan plan = format_.plan(walk.at(now), leaf_of(walk));
        if (plan.reads == 0 || plan.probe < Cycles{}) {
          throw InputError("a table format planned a walk with no reads, or with a negative probe");
        }
        const std::uint32_t number = walks_.take();
        new (&walks_[number]) Walk{plan, {.request = walk, .started = now}};
        active_.emplace([&] { return Read{now + plan.probe + read_latency_, started_++, number}; });
        on_started(walk, now + plan.probe + read_latency_ * plan.reads);
      }
    }
    queue_.reach(queued_);
    busy_.reach(active_.size());
  }

  /// Adds what has not been added yet.
  void move_occupancy_to(Occupancies& total) {
    total.walker_queue += std::exchange(queue_, {});
    total.walkers += std::exchange(busy_, {});
  }

  void invalidate(const Scope& scope) {
    if constexpr (detail::HasInvalidateOfScope<Format>) {
      format_.invalidate(scope);
    }
  }

  void report(Counters& counters) const {
    report_counters(format_, counters);
    for (const Pool& pool : pools_) {
      report_counters(pool.ready, counters);
    }
  }

 private:
  struct Pool {
    Order ready;
    std::uint32_t free;
  };
  struct Walk {
    WalkPlan plan;
    FinishedWalk result;
  };
  struct Read {
    Cycles ends;
    std::uint64_t start_order;
    std::uint32_t walk;

    [[nodiscard]] bool before(const Read& other) const {
      return ends != other.ends ? ends < other.ends : start_order < other.start_order;
    }
  };

  explicit Walker(Setup&& setup) : Walker(setup) {}

  [[nodiscard]] Pool& pool_of(const WalkRequest& walk) { return pools_[pool_count_.remainder(walk.tenant)]; }

  Format format_;
  std::uint32_t leaf_level_;
  std::uint32_t count_;
  Cycles read_latency_;
  std::vector<Pool> pools_;
  detail::Divisor pool_count_;
  detail::Ring<WalkRequest> not_ready_;
  detail::Pool<Walk> walks_;
  detail::NearlySorted<Read> active_;
  std::uint64_t started_ = 0;
  std::uint64_t queued_ = 0;
  Occupancy queue_;
  Occupancy busy_;
};

}  // namespace ratsim
