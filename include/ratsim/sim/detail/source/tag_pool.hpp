#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ratsim/core/detail/buffer.hpp"
#include "ratsim/core/detail/time_sorter.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim::detail {

[[nodiscard]] inline std::uint64_t tick_of(const Picoseconds& time) { return ticks(time); }

using TagSorter = TimeSorter<Picoseconds, tick_of>;

/// Tags that come back at even intervals.
struct TagRun {
  Picoseconds first;
  Picoseconds interval;
  std::uint32_t count;
  GpuId owner;

  [[nodiscard]] std::uint32_t count_before(Picoseconds time) const {
    if (first >= time || first + interval * (count - 1) < time) {
      return first >= time ? 0 : count;
    }
    return static_cast<std::uint32_t>((time - 1_ps - first) / interval) + 1;
  }
};

/// Why a sender's next tags hold nothing up.
struct Slack {
  /// All its transfers had joined by then, and no other is waiting to.
  Picoseconds joined;
  /// Its port is busy until then, on the tags' scale, and for `least_hold` with each further request.
  Picoseconds busy_until;
  Picoseconds least_hold;
};

/// A station's tags, as the times at which they are free. Those times become known in any order, and are
/// sorted only where the order can change a result. The others are *prepaid*: they count as free all along,
/// and the time for which they were not is booked at once.
class TagPool {
 public:
  /// A view of the tags that are ready, which a hot loop can keep in registers.
  struct Ready {
    std::uint64_t free;
    const Picoseconds* sorted;
    const Picoseconds* end;

    [[nodiscard]] bool any_before(Picoseconds time) const {
      return free > 0 || (sorted != end && *sorted < time);
    }
    [[nodiscard]] Picoseconds take() {
      if (free == 0) {
        return *sorted++;
      }
      --free;
      return {};
    }
  };

  explicit TagPool(std::uint64_t tags) : tags_(tags), free_(tags) {}

  /// At least this many more tags will be taken.
  void promise(std::uint64_t requests) { promised_ += requests; }

  void give_back(Picoseconds time) {
    if (times_.full()) [[unlikely]] {
      make_room();
    }
    Picoseconds& place = times_.append();
    prefetch_after(place, 64);
    place = time;
  }

  void give_back(const TagRun& run) {
    runs_.append() = run;
    in_runs_ += run.count;
  }

  [[nodiscard]] bool full() const { return times_.full(); }

  /// For a sender with nothing to send: whatever joins from `known` on finds the tags that are back by then
  /// free, so their times need no room.
  [[gnu::noinline]] void forget_before(Picoseconds known) {
    // A pass over all of them is worth it only if it frees many.
    if (times_.size() >= tags_ / 4 && forgotten_before_ < known) {
      const std::uint64_t before = waiting();
      static_cast<void>(remove_times(known));
      forgotten_before_ = known;
      free_ += before - waiting();
    }
  }

  /// Whether `front()` is known without a `refill`.
  [[nodiscard]] bool ready() const { return free_ > 0 || next_ < sorted_end_; }
  /// When the next tag is free.
  [[nodiscard]] Picoseconds front() const { return free_ > 0 ? Picoseconds{} : times_[next_]; }

  [[nodiscard]] Ready ready_ones() const {
    return {free_, times_.items().data() + next_, times_.items().data() + sorted_end_};
  }

  /// They must be ready.
  void pop(std::uint64_t count) {
    promised_ -= std::min(promised_, count);
    const std::uint64_t of_free = std::min(free_, count);
    free_ -= of_free;
    next_ += count - of_free;
  }

  /// How many of the ready tags, counted from the front, are free by `time`.
  [[nodiscard]] std::uint64_t free_by(Picoseconds time) const {
    const std::span<const Picoseconds> sorted = times_.items().first(sorted_end_).subspan(next_);
    return free_ + static_cast<std::uint64_t>(std::ranges::upper_bound(sorted, time) - sorted.begin());
  }

  /// Takes some of the tags that `free_by` counted, none before `earliest`. Returns how long before `until`
  /// they were taken, in all.
  Picoseconds pop_many(std::uint64_t count, Picoseconds earliest, Picoseconds until) {
    const std::uint64_t of_free = std::min(free_, count);
    Picoseconds total = (until - earliest) * of_free;
    for (const Picoseconds time : times_.items().subspan(next_, count - of_free)) {
      total += until - later(time, earliest);
    }
    pop(count);
    return total;
  }

  /// Prepays what it can of the tags that are free before `known`, all of which must have been given back.
  /// Returns how long after `slack.joined` they are free, in all.
  [[gnu::noinline]] Picoseconds prepay(Picoseconds known, const Slack& slack, TagSorter& sorter) {
    // Any request from here on finds these free, so they need no promise.
    if (next_ == sorted_end_ && promised_ > free_ && searched_before_ < slack.joined) {
      static_cast<void>(prepay_before(slack.joined, slack.joined));
    }
    Picoseconds late;
    while (next_ == sorted_end_ && promised_ > free_) {
      const Picoseconds limit = earlier(
          known, later(slack.joined, slack.busy_until) + slack.least_hold * std::min(free_, most_ahead));
      const std::uint64_t before = waiting();
      if (limit <= searched_before_ || before == 0) {
        break;
      }
      late += prepay_before(limit_to_promise(limit, sorter), slack.joined);
      if (searched_before_ < limit) {
        break;
      }
      // Tags are short, so that each search would find only a few.
      if (8 * (before - waiting()) < before) {
        sort_before(known, sorter);
      }
    }
    return late;
  }

  /// Makes ready, in order, the tags that are free before `known`. No sorted one may be left.
  [[gnu::noinline]] void sort_before(Picoseconds known, TagSorter& sorter) {
    if (known <= searched_before_) {
      return;
    }
    gather_before(known, sorter.input());
    const std::uint64_t free = free_;
    static_cast<void>(prepay_before(known, {}));
    free_ = free;
    const std::span<const Picoseconds> sorted = sorter.sorted();
    const std::size_t others = times_.size();
    times_.resize(others + sorted.size());
    std::ranges::copy_backward(times_.items().first(others), times_.items().end());
    std::ranges::copy(sorted, times_.items().begin());
    sorted_end_ = sorted.size();
  }

  /// No tag that has been given back so far is free before this.
  [[nodiscard]] Picoseconds earliest_known() const {
    if (ready()) {
      return {};
    }
    Picoseconds first = never<Picoseconds>;
    for (const Picoseconds time : times_.items().subspan(next_)) {
      first = earlier(first, time);
    }
    for (const TagRun& run : runs_.items()) {
      first = earlier(first, run.first);
    }
    return first;
  }

 private:
  // Keeps a product with a packet's time in range.
  static constexpr std::uint64_t most_ahead = 1U << 12U;

  [[nodiscard]] std::uint64_t waiting() const { return times_.size() - next_ + in_runs_; }

  void gather_before(Picoseconds limit, Buffer<Picoseconds>& found) const {
    Picoseconds* place = found.room_for(waiting());
    for (const Picoseconds time : times_.items().subspan(next_)) {
      *place = time;
      place += time < limit ? 1 : 0;
    }
    for (const TagRun& run : runs_.items()) {
      for (std::uint32_t at = 0, count = run.count_before(limit); at < count; ++at) {
        *place++ = run.first + run.interval * at;
      }
    }
    found.end_at(place);
  }

  /// Only the earliest tags are sure to be taken.
  [[nodiscard]] Picoseconds limit_to_promise(Picoseconds limit, TagSorter& sorter) const {
    const std::uint64_t most = promised_ - free_;
    if (waiting() <= most) {
      return limit;
    }
    gather_before(limit, sorter.input());
    if (sorter.input().size() > most) {
      return sorter.sorted()[most];
    }
    sorter.input().resize(0);
    return limit;
  }

  /// Returns how long after `since` those tags are free, in all. None is before `since`, unless all are.
  Picoseconds prepay_before(Picoseconds limit, Picoseconds since) {
    const std::uint64_t before = waiting();
    // It may wrap, as only a difference is used.
    const std::uint64_t sum = remove_times(limit) + remove_runs(limit);
    const std::uint64_t count = before - waiting();
    free_ += count;
    searched_before_ = limit;
    return Picoseconds(sum - ticks(since) * count);
  }

  // These two return the sum of what they remove.

  std::uint64_t remove_times(Picoseconds limit) {
    Picoseconds* kept = times_.items().data();
    std::uint64_t sum = 0;
    // By arithmetic, as a branch here could not be predicted.
#pragma GCC unroll 4
    for (const Picoseconds time : times_.items().subspan(next_)) {
      const std::uint64_t goes = time < limit ? 1 : 0;
      *kept = time;
      kept += 1 - goes;
      sum += ticks(time) * goes;
    }
    times_.end_at(kept);
    next_ = sorted_end_ = 0;
    return sum;
  }

  std::uint64_t remove_runs(Picoseconds limit) {
    TagRun* kept = runs_.items().data();
    std::uint64_t sum = 0;
    for (TagRun run : runs_.items()) {
      const std::uint32_t count = run.count_before(limit);
      sum += ticks(run.first) * count + ticks(run.interval) * (count * (count - std::uint64_t{1}) / 2);
      run.first += run.interval * count;
      run.count -= count;
      in_runs_ -= count;
      *kept = run;
      kept += run.count > 0 ? 1 : 0;
    }
    runs_.end_at(kept);
    return sum;
  }

  // Moving the times down pays for itself only if it frees a fair part of the room.
  [[gnu::noinline]] void make_room() {
    if (next_ > times_.size() / 8) {
      times_.drop_front(next_);
      sorted_end_ -= std::exchange(next_, 0);
      return;
    }
    // No more than `tags_` times are alive, so a quarter more is sure to leave enough to move down.
    const std::uint64_t most = tags_ + (next_ > 0 ? tags_ / 4 + 1 : 0);
    // A large pod has thousands of pools, so a large one grows slowly.
    const std::uint64_t grown = times_.size() + times_.size() / (times_.size() < tags_ / 2 ? 1 : 4) + 4;
    const std::uint64_t on_their_way = tags_ - free_ - in_runs_;
    times_.reserve(std::min(most, std::max(grown, on_their_way / 2)));
  }

  // Taken up to `next_`, sorted up to `sorted_end_`, and waiting from there.
  Buffer<Picoseconds> times_;
  std::uint64_t tags_;
  std::uint64_t free_;
  std::size_t next_ = 0;
  std::size_t sorted_end_ = 0;
  std::uint64_t promised_ = 0;
  Picoseconds searched_before_{};
  Picoseconds forgotten_before_{};
  Buffer<TagRun> runs_;
  std::uint64_t in_runs_ = 0;
};

}  // namespace ratsim::detail
