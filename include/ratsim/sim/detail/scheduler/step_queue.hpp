#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "ratsim/core/detail/nearly_sorted.hpp"
#include "ratsim/core/detail/time_sorter.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::detail {

/// The starts of a large launch all come at once, and their memory is then of no further use. A list with
/// room for more than this many is freed when it is empty.
inline constexpr std::size_t most_idle_capacity = 1U << 18U;

/// The starts and milestones of steps that are still to come, in order of time and then of submission. A step
/// waits only for earlier ones, so within an instant that order also has causes before effects.
class StepQueue {
 public:
  struct Event {
    /// With no milestone, it is the start.
    Event(Picoseconds at, std::uint64_t order, std::uint32_t slot, std::optional<Milestone> milestone)
        : time(at),
          rank(4 * order + (milestone ? 1 + static_cast<std::uint64_t>(*milestone) : 0)),
          step(slot) {}

    [[nodiscard]] std::uint64_t order() const { return rank / 4; }
    [[nodiscard]] std::size_t kind() const { return rank % 4; }
    [[nodiscard]] std::optional<Milestone> milestone() const {
      return kind() == 0 ? std::nullopt : std::optional(static_cast<Milestone>(kind() - 1));
    }
    /// One number, so that comparing takes no branch.
    [[nodiscard]] Wide key() const { return Wide{ticks(time)} << 64U | rank; }
    [[nodiscard]] bool before(const Event& other) const { return key() < other.key(); }

    Picoseconds time;
    std::uint64_t rank;
    std::uint32_t step;
  };

  [[nodiscard]] Picoseconds next_time() const {
    return Picoseconds(static_cast<std::uint64_t>(keys_[first_] >> 64U));
  }
  [[nodiscard]] const NearlySorted<Event>& of_kind(const Event& event) const { return queues_[event.kind()]; }

  /// It takes the fields, as a copy of an event that has just been written would stall the processor.
  [[gnu::noinline]] void push(Picoseconds time, std::uint64_t order, std::uint32_t slot,
                              std::optional<Milestone> milestone) {
    const Event event(time, order, slot, milestone);
    queues_[event.kind()].emplace([&] { return Event(time, order, slot, milestone); });
    set_key(event.kind(), std::min(keys_[event.kind()], event.key()));
  }

  /// For many of one kind, in any order. Call `merge_staged` after the last.
  void stage(const Event& event) {
    staged_.input().append() = event;
    // This bounds the sorter's memory.
    if (constexpr std::size_t most_staged = 1U << 17U; staged_.input().size() == most_staged) [[unlikely]] {
      merge_staged();
    }
  }

  void merge_staged() {
    if (const std::span<Event> sorted = staged_.sorted(); !sorted.empty()) {
      sort_ties(sorted, &Event::time, &Event::rank);
      const std::size_t kind = sorted.front().kind();
      queues_[kind].merge(sorted);
      set_key(kind, queues_[kind].top().key());
    }
  }

  [[nodiscard]] Event pop() {
    NearlySorted<Event>& queue = queues_[first_];
    const Event event = queue.top();
    queue.pop();
    if (queue.empty() && queue.capacity() > most_idle_capacity) {
      queue = {};
    }
    set_key(first_, queue.empty() ? none : queue.top().key());
    return event;
  }

 private:
  static constexpr Wide none = Wide{ticks(never<Picoseconds>)} << 64U;

  [[nodiscard]] static std::uint64_t tick_of(const Event& event) { return ticks(event.time); }

  void set_key(std::size_t kind, Wide key) {
    keys_[kind] = key;
    first_ = keys_[1] < keys_[0] ? 1 : 0;
    first_ = keys_[2] < keys_[first_] ? 2 : first_;
  }

  // Starts, deliveries and completions. Each kind comes nearly in order.
  std::array<NearlySorted<Event>, 3> queues_;
  std::array<Wide, 3> keys_ = {none, none, none};
  std::size_t first_ = 0;
  TimeSorter<Event, tick_of> staged_;
};

}  // namespace ratsim::detail
