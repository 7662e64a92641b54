#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <vector>

#include "ratsim/sim/results.hpp"
#include "ratsim/sim/step_event.hpp"

// The times of a run's parts, from the events of its steps.
namespace ratsim::detail {

inline void add_section_times(std::span<const Section> sections, std::span<const StepEvent> events,
                              std::vector<Picoseconds>& times) {
  std::vector<Picoseconds> first(sections.size(), never<Picoseconds>);
  std::vector<Picoseconds> last(sections.size());
  for (const StepEvent& event : sections.empty() ? events.first(0) : events) {
    const auto found = std::ranges::upper_bound(
        sections, event.id, {}, [](const Section& section) { return std::uint64_t{section.end}; });
    if (found != sections.end() && found->first <= event.id) {
      const auto at = static_cast<std::size_t>(found - sections.begin());
      first[at] = earlier(first[at], event.started);
      last[at] = later(last[at], event.time);
    }
  }
  times.resize(sections.size());
  for (std::size_t at = 0; at < sections.size(); ++at) {
    times[at] += last[at] - earlier(first[at], last[at]);
  }
}

/// For how long any transfer between two GPUs is under way. `events` are in order of time.
[[nodiscard]] inline Picoseconds communication_time(const Workload& workload,
                                                    std::span<const StepEvent> events) {
  Picoseconds total;
  // Going backwards, all time from here on has been counted or found idle.
  Picoseconds known_from = never<Picoseconds>;
  for (const StepEvent& event : std::views::reverse(events)) {
    if (event.milestone != Milestone::complete || event.started >= known_from) {
      continue;
    }
    const Transfer* moved = workload.transfer(static_cast<StepId>(event.id));
    if (moved != nullptr && moved->source != moved->destination && moved->op != Op::translate) {
      total += earlier(event.time, known_from) - event.started;
      known_from = event.started;
    }
  }
  return total;
}

}  // namespace ratsim::detail
