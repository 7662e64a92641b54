// The outstanding misses of a TLB, each with the targets that wait for it.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

#include "paper.hpp"

namespace peer {

template <std::copyable Target>
class MshrFile {
 public:
  using Targets = std::vector<Target>;

  explicit MshrFile(std::size_t capacity) : capacity_(capacity) {}

  [[nodiscard]] bool full() const { return pages_.size() == capacity_; }

  Targets* find(Page page) {
    const std::size_t index = index_of(page);
    return index < pages_.size() ? &targets_[index] : nullptr;
  }

  void open(Page page, const Target& first) {
    if (targets_.size() == pages_.size()) {
      targets_.emplace_back();
    }
    targets_[pages_.size()].assign(1, first);
    pages_.push_back(page);
  }

  // The targets stay valid until the next MSHR is opened.
  const Targets& close(Page page) {
    const std::size_t index = index_of(page);
    const std::size_t last = pages_.size() - 1;
    pages_[index] = pages_[last];
    pages_.pop_back();
    std::swap(targets_[index], targets_[last]);
    return targets_[last];
  }

 private:
  [[nodiscard]] std::size_t index_of(Page page) const {
    return static_cast<std::size_t>(std::ranges::find(pages_, page) - pages_.begin());
  }

  std::size_t capacity_;
  std::vector<Page> pages_;
  // Longer than pages_: closed MSHRs keep their storage for the next miss.
  std::vector<Targets> targets_;
};

}  // namespace peer
