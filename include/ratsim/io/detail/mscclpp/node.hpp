#pragma once

#include <fmt/format.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/workload/mscclpp/plan.hpp"

namespace ratsim::mscclpp::detail {

using ratsim::detail::quote;

/// A JSON value that knows its place, and refuses to be read as what it is not.
class Node {
 public:
  explicit Node(const Json& value, std::string place = {}) : value_(&value), place_(std::move(place)) {}

  [[nodiscard]] const std::string& place() const { return place_; }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(place_.empty() ? std::string(cause) : fmt::format("{}: {}", place_, cause));
  }

  [[nodiscard]] std::optional<Node> find(const char* key) const {
    expect(value_->is_object(), "an object");
    const auto found = value_->find(key);
    if (found == value_->end()) {
      return std::nullopt;
    }
    return Node(*found, place_.empty() ? key : fmt::format("{}.{}", place_, key));
  }

  [[nodiscard]] Node at(const char* key) const {
    std::optional<Node> found = find(key);
    if (!found) {
      refuse(fmt::format("{} is missing", key));
    }
    return std::move(*found);
  }

  [[nodiscard]] std::vector<Node> items() const {
    expect(value_->is_array(), "an array");
    std::vector<Node> nodes;
    for (const Json& item : *value_) {
      nodes.emplace_back(item, fmt::format("{}[{}]", place_, nodes.size()));
    }
    return nodes;
  }

  /// None if the key is left out.
  [[nodiscard]] std::vector<Node> optional_items(const char* key) const {
    const std::optional<Node> found = find(key);
    return found ? found->items() : std::vector<Node>{};
  }

  [[nodiscard]] std::string text() const {
    expect(value_->is_string(), "a string");
    return value_->get<std::string>();
  }

  [[nodiscard]] bool flag() const {
    expect(value_->is_boolean(), "true or false");
    return value_->get<bool>();
  }

  [[nodiscard]] std::uint32_t number(std::uint32_t least = 0, std::uint32_t most = max_number) const {
    return static_cast<std::uint32_t>(whole(least, most));
  }

  [[nodiscard]] Bytes bytes(Bytes least = 0_B,
                            Bytes most = Bytes(std::numeric_limits<std::uint64_t>::max())) const {
    return Bytes(whole(least.count(), most.count()));
  }

  /// This number, as an index into `count` things.
  [[nodiscard]] std::uint32_t index(std::size_t count, std::string_view things) const {
    const std::uint32_t given = number();
    if (given >= count) {
      refuse(fmt::format("{} is out of range: the number of {} is {}", given, things, count));
    }
    return given;
  }

  template <std::copyable T>
  [[nodiscard]] T pick(const std::vector<T>& list, std::string_view things) const {
    return list[index(list.size(), things)];
  }

 private:
  [[nodiscard]] std::uint64_t whole(std::uint64_t least, std::uint64_t most) const {
    if (!value_->is_number_unsigned() || value_->get<std::uint64_t>() < least ||
        value_->get<std::uint64_t>() > most) {
      expect(false, fmt::format("a whole number from {} to {}", least, most));
    }
    return value_->get<std::uint64_t>();
  }

  void expect(bool holds, std::string_view kind) const {
    if (!holds) {
      refuse(fmt::format("must be {}, not {}", kind,
                         quote(value_->dump(-1, ' ', false, Json::error_handler_t::replace))));
    }
  }

  const Json* value_;
  std::string place_;
};

}  // namespace ratsim::mscclpp::detail
