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
  explicit WayList(Geometry geometry) : ways_(geometry.ways) {
    links_.reserve(std::size_t{geometry.sets} * (ways_ + 1));
    for (std::uint32_t set = 0; set < geometry.sets; ++set) {
      for (std::uint32_t way = 0; way <= ways_; ++way) {
        links_.push_back({.older = way == 0 ? ways_ : way - 1, .newer = way == ways_ ? 0 : way + 1});
      }
    }
  }

  [[nodiscard]] std::uint32_t oldest(std::uint32_t set) const { return links_[start_of(set) + ways_].newer; }

  [[gnu::noinline]] void make_newest(std::uint32_t set, std::uint32_t way) {
    const std::uint32_t anchor = ways_;
    Link* const links = &links_[start_of(set)];
    const std::uint32_t older = links[way].older;
    const std::uint32_t newer = links[way].newer;
    links[older].newer = newer;
    links[newer].older = older;
    const std::uint32_t newest = links[anchor].older;
    links[way].older = newest;
    links[way].newer = anchor;
    links[newest].newer = way;
    links[anchor].older = way;
  }

 private:
  struct Link {
    std::uint32_t older;
    std::uint32_t newer;
  };

  // Each set has one more link than ways: the anchor between its newest and its oldest.
  [[nodiscard]] std::size_t start_of(std::uint32_t set) const { return std::size_t{set} * (ways_ + 1); }

  std::uint32_t ways_;
  std::vector<Link> links_;
};

}  // namespace ratsim::detail
