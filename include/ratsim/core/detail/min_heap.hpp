#pragma once

#include <concepts>
#include <queue>
#include <vector>

namespace ratsim::detail {

template <class T>
concept Ranked = std::copyable<T> && requires(const T& item) {
  { item.before(item) } -> std::same_as<bool>;
};

struct ComesLater {
  template <Ranked T>
  [[nodiscard]] bool operator()(const T& a, const T& b) const {
    return b.before(a);
  }
};

template <Ranked T>
using MinHeap = std::priority_queue<T, std::vector<T>, ComesLater>;

}  // namespace ratsim::detail
