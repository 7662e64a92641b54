#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/core/detail/block.hpp"
#include "ratsim/table/key.hpp"

namespace ratsim::detail {

/// The frames of the pages that were mapped on first touch. It is an open hash table, so that a walk costs
/// the host one cache miss, and that can be prefetched.
class TouchedPages {
 public:
  [[nodiscard]] std::optional<Spa> find(PageKey page) const {
    const Cell& cell = cells_[position_of(page)];
    return cell.frame == none ? std::nullopt : std::optional(cell.frame);
  }

  void prefetch(PageKey page) const { prefetch_after(cells_[home_of(page)], 0); }

  template <std::invocable Allocate>
  [[nodiscard]] Spa find_or_add(PageKey page, Allocate&& allocate) {
    Cell& cell = cells_[position_of(page)];
    if (cell.frame != none) {
      return cell.frame;
    }
    const Spa frame = allocate();
    cell = {page, frame};
    if (++size_ * 2 > cells_.size()) {
      grow();
    }
    return frame;
  }

  /// The page must be present.
  void erase(PageKey page) {
    std::size_t hole = position_of(page);
    // Later cells of the same run move up, so that no search stops early at the hole.
    for (std::size_t at = wrap(hole + 1); cells_[at].frame != none; at = wrap(at + 1)) {
      if (wrap(at - home_of(cells_[at].page)) >= wrap(at - hole)) {
        cells_[std::exchange(hole, at)] = cells_[at];
      }
    }
    cells_[hole] = {};
    --size_;
  }

  /// Those among `count` pages from `first`, in no fixed order.
  [[nodiscard]] std::vector<PageKey> within(PageKey first, std::uint64_t count) const {
    std::vector<PageKey> found;
    for (std::uint64_t at = 0; at < count && at < cells_.size(); ++at) {
      const Cell& cell =
          cells_[count < cells_.size() ? position_of(PageKey(first.page() + PageNumber(at), first.tenant()))
                                       : at];
      if (cell.frame != none && cell.page.bits() - first.bits() < count) {
        found.push_back(cell.page);
      }
    }
    return found;
  }

 private:
  static constexpr Spa none{UINT64_MAX};

  struct Cell {
    PageKey page{};
    Spa frame = none;
  };

  [[nodiscard]] std::size_t wrap(std::size_t at) const { return at & (cells_.size() - 1); }
  [[nodiscard]] std::size_t home_of(PageKey page) const { return hash_of(page) >> shift_; }

  [[nodiscard]] std::size_t position_of(PageKey page) const {
    std::size_t at = home_of(page);
    while (cells_[at].page != page && cells_[at].frame != none) {
      at = wrap(at + 1);
    }
    return at;
  }

  void grow() {
    --shift_;
    for (const Cell& cell : std::exchange(cells_, std::vector<Cell>(cells_.size() * 2))) {
      if (cell.frame != none) {
        cells_[position_of(cell.page)] = cell;
      }
    }
  }

  std::vector<Cell> cells_ = std::vector<Cell>(4);
  unsigned shift_ = 62;
  std::size_t size_ = 0;
};

}  // namespace ratsim::detail
