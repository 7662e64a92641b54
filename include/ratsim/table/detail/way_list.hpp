#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ratsim/table/geometry.hpp"

namespace ratsim::detail {

/// The ways of each set from oldest to newest, as circular lists, so that no operation depends on the
/// associativity.
class WayList {
 public:
  explicit WayList(Geometry geometry)
      : ways_(geometry.ways), entries_(geometry.sets * ways_), links_(std::size_t{entries_} + geometry.sets) {
    for (std::uint32_t set = 0; set < geometry.sets; ++set) {
      const std::uint32_t anchor = entries_ + set;
      links_[anchor] = {anchor, anchor, anchor};
      for (std::uint32_t slot = set * ways_; slot < (set + 1) * ways_; ++slot) {
        links_[slot].anchor = anchor;
        append(slot, anchor);
      }
    }
  }

  [[nodiscard]] std::uint32_t oldest(std::uint32_t set) const {
    return links_[entries_ + set].newer - set * ways_;
  }

  void make_newest(std::uint32_t slot) {
    Link* const links = links_.data();
    const std::size_t older = links[slot].older;
    const std::size_t newer = links[slot].newer;
    links[older].newer = static_cast<std::uint32_t>(newer);
    links[newer].older = static_cast<std::uint32_t>(older);
    // With one set, the processor need not wait to learn which anchor is written.
    if (entries_ == ways_) [[likely]] {
      append(slot, entries_);
    } else {
      append(slot, links[slot].anchor);
    }
  }

 private:
  // After the slots' links comes one for each set: the anchor between its newest and its oldest.
  struct alignas(16) Link {
    std::uint32_t older;
    std::uint32_t newer;
    std::uint32_t anchor;
  };

  void append(std::uint32_t slot, std::uint32_t anchor) {
    const std::uint32_t newest = links_[anchor].older;
    links_[slot].older = newest;
    links_[slot].newer = anchor;
    links_[newest].newer = slot;
    links_[anchor].older = slot;
  }

  std::uint32_t ways_;
  std::uint32_t entries_;
  std::vector<Link> links_;
};

}  // namespace ratsim::detail
