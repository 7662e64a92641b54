#pragma once

#include <concepts>

#include "ratsim/core/address.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim {

/// A page-table walk that has been asked for.
struct WalkRequest {
  Npa npa{};
  TenantId tenant = 0;
  /// The GPU whose request missed first.
  GpuId source = 0;
  /// The first cycle in which the walk may start.
  Cycles ready{};
};

/// Holds the walks that are ready, and chooses the one that the next free walker takes.
template <class T>
concept WalkOrderPolicy = std::semiregular<T> && requires(T& order, const T& view, const WalkRequest& walk) {
  order.push(walk);
  { order.pop() } -> std::same_as<WalkRequest>;
  { view.empty() } -> std::same_as<bool>;
};

class OldestFirst {
 public:
  void push(const WalkRequest& walk) { queue_.push(walk); }
  [[nodiscard]] WalkRequest pop() {
    const WalkRequest oldest = queue_.front();
    queue_.pop();
    return oldest;
  }
  [[nodiscard]] bool empty() const { return queue_.empty(); }

 private:
  detail::Ring<WalkRequest> queue_;
};

}  // namespace ratsim
