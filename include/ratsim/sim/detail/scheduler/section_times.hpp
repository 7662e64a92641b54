#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ratsim/sim/step_event.hpp"

namespace ratsim::detail {

/// From the first start of each section's steps to their last completion, in one launch.
class SectionTimes {
 public:
  explicit SectionTimes(std::span<const Section> sections)
      : sections_(sections), first_(sections.size(), never<Picoseconds>), last_(sections.size()) {}

  void note(std::span<const StepEvent> events) {
    for (const StepEvent& event : events) {
      const auto found = std::ranges::upper_bound(
          sections_, event.id, {}, [](const Section& section) { return std::uint64_t{section.end}; });
      if (found != sections_.end() && found->first <= event.id) {
        const auto at = static_cast<std::size_t>(found - sections_.begin());
        first_[at] = earlier(first_[at], event.started);
        last_[at] = later(last_[at], event.time);
      }
    }
  }

  void add_to(std::vector<Picoseconds>& times) const {
    times.resize(sections_.size());
    for (std::size_t at = 0; at < times.size(); ++at) {
      times[at] += last_[at] - earlier(first_[at], last_[at]);
    }
  }

 private:
  std::span<const Section> sections_;
  std::vector<Picoseconds> first_;
  std::vector<Picoseconds> last_;
};

}  // namespace ratsim::detail
