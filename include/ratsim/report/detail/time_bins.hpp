#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ratsim/core/units.hpp"

namespace ratsim::detail {

template <class T>
concept Mergeable = std::semiregular<T> && requires(T& cell, const T& other) { cell.merge(other); };

/// Equal stretches of time in bounded memory, for a run of unknown length: when the bins would be too many,
/// each pair becomes one. They end up the same in whatever order the cycles come.
template <Mergeable Cell>
class TimeBins {
 public:
  explicit TimeBins(std::size_t most) : most_(static_cast<std::int64_t>(most)) {}

  [[nodiscard]] Cell& at(Cycles cycle) {
    if (const auto offset = static_cast<std::size_t>((cycle.count() >> shift_) - first_);
        offset < cells_.size()) {
      return cells_[offset];
    }
    widen_to(cycle);
    return cells_[static_cast<std::size_t>((cycle.count() >> shift_) - first_)];
  }

  [[nodiscard]] const std::vector<Cell>& cells() const { return cells_; }
  [[nodiscard]] Cycles width() const { return Cycles(std::int64_t{1} << shift_); }
  [[nodiscard]] Cycles start_of(std::size_t bin) const {
    return width() * (first_ + static_cast<std::int64_t>(bin));
  }

 private:
  void widen_to(Cycles cycle) {
    const std::int64_t low = (cells_.empty() ? cycle : earlier(cycle, start_of(0))).count();
    const std::int64_t high = (cells_.empty() ? cycle : later(cycle, start_of(cells_.size() - 1))).count();
    unsigned shift = shift_;
    while ((high >> shift) - (low >> shift) >= most_) {
      ++shift;
    }
    std::vector<Cell> cells(static_cast<std::size_t>((high >> shift) - (low >> shift) + 1));
    for (std::size_t bin = 0; bin < cells_.size(); ++bin) {
      cells[static_cast<std::size_t>((start_of(bin).count() >> shift) - (low >> shift))].merge(cells_[bin]);
    }
    cells_ = std::move(cells);
    shift_ = shift;
    first_ = low >> shift;
  }

  std::int64_t most_;
  unsigned shift_ = 0;
  std::int64_t first_ = 0;
  std::vector<Cell> cells_;
};

}  // namespace ratsim::detail
