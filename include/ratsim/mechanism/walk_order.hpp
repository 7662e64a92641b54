#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "ratsim/core/detail/choice.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/core/setup.hpp"
#include "ratsim/mmu/miss.hpp"

namespace ratsim {

using WalkRequest = Miss;

namespace detail {

template <class T>
concept HasPushOfWalk = requires(T& order, const WalkRequest& walk) { order.push(walk); };
template <class T>
concept HasPopReturningWalk = requires(T& order) {
  { order.pop() } -> std::same_as<WalkRequest>;
};
template <class T>
concept HasConstEmptyReturningBool = requires(const T& order) {
  { order.empty() } -> std::same_as<bool>;
};

}  // namespace detail

/// Holds the walks that are ready, and chooses the one that the next free walker takes. `pop` gives each
/// back once, unchanged.
template <class T>
concept WalkOrderPolicy = std::copyable<T> && BuiltFrom<T> && detail::HasPushOfWalk<T> &&
                          detail::HasPopReturningWalk<T> && detail::HasConstEmptyReturningBool<T>;

class OldestFirst {
 public:
  static constexpr std::string_view name = "fifo";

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

/// The sources take turns, so that one with many misses cannot hold up the others.
class RoundRobinBySource {
 public:
  static constexpr std::string_view name = "round_robin";

  void push(const WalkRequest& walk) { queues_[walk.source].push(walk); }
  [[nodiscard]] WalkRequest pop() {
    auto turn = last_ ? queues_.upper_bound(*last_) : queues_.end();
    turn = turn == queues_.end() ? queues_.begin() : turn;
    const WalkRequest walk = turn->second.pop();
    last_ = walk.source;
    if (turn->second.empty()) {
      queues_.erase(turn);
    }
    return walk;
  }
  [[nodiscard]] bool empty() const { return queues_.empty(); }

 private:
  std::map<GpuId, OldestFirst> queues_;
  std::optional<GpuId> last_;
};

/// The stock order that `walker.order` names.
class NamedWalkOrder {
 public:
  NamedWalkOrder() = default;
  explicit NamedWalkOrder(std::string_view name)
      : chosen_(detail::choose<Stock>("walker.order", name, std::monostate())) {}

  void push(const WalkRequest& walk) {
    std::visit([&](auto& order) { order.push(walk); }, chosen_);
  }
  [[nodiscard]] WalkRequest pop() {
    return std::visit([](auto& order) { return order.pop(); }, chosen_);
  }
  [[nodiscard]] bool empty() const {
    return std::visit([](const auto& order) { return order.empty(); }, chosen_);
  }

 private:
  using Stock = std::variant<OldestFirst, RoundRobinBySource>;
  Stock chosen_;
};

namespace detail {

template <WalkOrderPolicy Order>
[[nodiscard]] std::string running_order(const std::string& asked) {
  return running_name<Order, NamedWalkOrder>("walker.order", asked, OldestFirst::name);
}

template <WalkOrderPolicy Order>
[[nodiscard]] Order make_order(Setup& setup) {
  const std::string& asked = setup.config().walker.order;
  if constexpr (std::same_as<Order, NamedWalkOrder>) {
    return NamedWalkOrder(asked);
  } else {
    static_cast<void>(running_order<Order>(asked));
    return make_part<Order>(setup);
  }
}

}  // namespace detail
}  // namespace ratsim
