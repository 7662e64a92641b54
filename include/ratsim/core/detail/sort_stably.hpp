#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

namespace ratsim::detail {

/// `std::stable_sort` of libstdc++ 12 calls a deprecated function, which Clang reports to our users.
template <std::movable Item, std::invocable<const Item&> Key>
void sort_stably(std::vector<Item>& items, Key key) {
  std::vector<std::pair<std::decay_t<std::invoke_result_t<Key&, const Item&>>, std::size_t>> order(
      items.size());
  for (std::size_t at = 0; at < items.size(); ++at) {
    order[at] = {std::invoke(key, items[at]), at};
  }
  std::ranges::sort(order);
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const auto& [value, at] : order) {
    sorted.push_back(std::move(items[at]));
  }
  items = std::move(sorted);
}

}  // namespace ratsim::detail
