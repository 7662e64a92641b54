#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/workload/chakra/trace.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::detail {

/// The kind of call that `word` names. That is in lower case and has no underscores. Its type is `invalid` if
/// there is none.
[[nodiscard]] inline chakra::Node call_named(std::string_view word) {
  using enum chakra::CommType;
  constexpr std::array<std::pair<std::string_view, chakra::CommType>, 9> collectives = {
      {{"barrier", barrier},
       {"allreduce", all_reduce},
       {"allgather", all_gather},
       {"reducescatter", reduce_scatter},
       {"alltoall", all_to_all},
       {"broadcast", broadcast},
       {"reduce", reduce},
       {"gather", gather},
       {"scatter", scatter}}};
  if (word == "send" || word == "recv") {
    return {.type = word == "send" ? chakra::NodeType::send : chakra::NodeType::receive};
  }
  for (const auto& [part, type] : collectives) {
    if (word.find(part) != std::string_view::npos) {
      return {.type = chakra::NodeType::collective, .comm_type = type};
    }
  }
  return {};
}

/// Makes a rank of a trace from a recording that has no graph of its own.
class RankBuilder {
 public:
  explicit RankBuilder(std::string file) : rank_{.file = std::move(file)} {}

  [[nodiscard]] chakra::NodeId add(chakra::Node node, std::vector<chakra::NodeId> after) {
    if (rank_.nodes.size() == max_steps) {
      throw InputError(fmt::format("{}: has more than {} kernels and calls", rank_.file, max_steps));
    }
    node.id = rank_.nodes.size();
    // On a stream of its own, a node waits for nothing but `after`.
    node.stream = static_cast<std::int64_t>(node.id);
    node.after = std::move(after);
    return rank_.nodes.emplace_back(std::move(node)).id;
  }

  /// Calls that one kernel runs side by side. Returns the node that ends with the last of them.
  [[nodiscard]] chakra::NodeId add_group(std::vector<chakra::Node> calls,
                                         const std::vector<chakra::NodeId>& after) {
    std::vector<chakra::NodeId> all;
    all.reserve(calls.size());
    for (chakra::Node& call : calls) {
      all.push_back(add(std::move(call), after));
    }
    return all.size() == 1 ? all.front() : add({.type = chakra::NodeType::metadata}, all);
  }

  [[nodiscard]] chakra::Rank finish() && { return std::move(rank_); }

 private:
  chakra::Rank rank_;
};

}  // namespace ratsim::detail
