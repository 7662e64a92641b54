#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ratsim::detail {

/// A set of small numbers that is visited in rising order, at a cost that follows its members.
class IndexSet {
 public:
  explicit IndexSet(std::size_t limit) : words_((limit + 63) / 64) {}

  void insert(std::uint32_t index) { words_[index / 64] |= bit(index); }
  void erase(std::uint32_t index) { words_[index / 64] &= ~bit(index); }

  /// `visit` may erase the member that it is given.
  template <std::invocable<std::uint32_t> Visit>
  void for_each(Visit&& visit) const {
    for (std::uint32_t word = 0; word < words_.size(); ++word) {
      for (std::uint64_t left = words_[word]; left != 0; left &= left - 1) {
        visit(word * 64 + static_cast<std::uint32_t>(std::countr_zero(left)));
      }
    }
  }

 private:
  static std::uint64_t bit(std::uint32_t index) { return std::uint64_t{1} << (index % 64); }

  std::vector<std::uint64_t> words_;
};

}  // namespace ratsim::detail
