#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/error.hpp"
#include "ratsim/workload/chakra/trace.hpp"
#include "ratsim/workload/detail/rounds.hpp"

namespace ratsim::chakra::detail {

/// A node's position in its file.
using NodeIndex = std::uint32_t;

/// A node as one GPU runs it.
struct Place {
  GpuId gpu = 0;
  NodeIndex index = 0;
};

[[nodiscard]] constexpr bool is_communication(NodeType type) {
  return type == NodeType::send || type == NodeType::receive || type == NodeType::collective;
}

/// A host-side node of a communication type only wraps the kernel that does the work.
[[nodiscard]] inline bool uses_fabric(const Node& node) {
  return is_communication(node.type) && !node.on_host;
}

/// One rank's dependencies, by position: its `data_deps`, the order of each stream, and its `ctrl_deps` if
/// they are an order too.
class RankGraph {
 public:
  explicit RankGraph(const Rank& rank)
      : rank_(&rank), later_(rank.nodes.size()), recorded_(in_recorded_order()) {
    const Positions positions = positions_by_id();
    Edges data = data_edges(positions);
    const Sorted by_data = sort(data, recorded_);
    if (by_data.cycle) {
      refuse(by_data.cycle->first,
             fmt::format("cycle: it depends on itself, through node {}", node(by_data.cycle->second).id));
    }
    // Where a stream's recorded order contradicts the data, the data wins.
    if (!adopt(with_streams(data, recorded_))) {
      static_cast<void>(adopt(with_streams(std::move(data), by_data.nodes)));
    }
    // PyTorch's control edges are the nesting of calls, and can form cycles.
    control_is_order_ = adopt(with_control(earlier_, positions));
    for (NodeIndex index = 0; index < size(); ++index) {
      for (const NodeIndex other : earlier_[index]) {
        later_[other].push_back(index);
      }
    }
  }

  [[nodiscard]] const Rank& rank() const { return *rank_; }
  [[nodiscard]] NodeIndex size() const { return static_cast<NodeIndex>(later_.size()); }
  [[nodiscard]] const std::vector<NodeIndex>& earlier(NodeIndex index) const { return earlier_[index]; }
  [[nodiscard]] const std::vector<NodeIndex>& later(NodeIndex index) const { return later_[index]; }
  [[nodiscard]] bool control_is_order() const { return control_is_order_; }

  /// The nodes that use the fabric, in recorded order, except that each follows those it depends on.
  [[nodiscard]] const std::vector<NodeIndex>& calls() const { return calls_; }

 private:
  /// For each node, those that it waits for.
  using Edges = std::vector<std::vector<NodeIndex>>;
  using Positions = std::vector<std::pair<NodeId, NodeIndex>>;

  /// Each node after those that it waits for, or else an edge of a cycle.
  struct Sorted {
    std::vector<NodeIndex> nodes{};
    std::optional<std::pair<NodeIndex, NodeIndex>> cycle{};
  };

  [[nodiscard]] const Node& node(NodeIndex index) const { return rank_->nodes[index]; }

  [[noreturn]] void refuse(NodeIndex index, std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", describe(rank_->file, node(index)), cause));
  }

  [[nodiscard]] Positions positions_by_id() const {
    Positions positions(size());
    for (NodeIndex index = 0; index < size(); ++index) {
      positions[index] = {node(index).id, index};
    }
    std::ranges::sort(positions);
    if (const auto twin = std::ranges::adjacent_find(positions, {}, &Positions::value_type::first);
        twin != positions.end()) {
      refuse(twin->second, "duplicate id: a later node has it too");
    }
    return positions;
  }

  [[nodiscard]] static std::optional<NodeIndex> find(const Positions& positions, NodeId id) {
    const auto found = std::ranges::lower_bound(positions, id, {}, &Positions::value_type::first);
    return found != positions.end() && found->first == id ? std::optional(found->second) : std::nullopt;
  }

  /// By start time, and then as in the file.
  [[nodiscard]] std::vector<NodeIndex> in_recorded_order() const {
    std::vector<NodeIndex> order(size());
    std::iota(order.begin(), order.end(), NodeIndex{0});
    std::ranges::sort(order, {},
                      [this](NodeIndex index) { return std::pair(node(index).recorded_start, index); });
    return order;
  }

  [[nodiscard]] Edges data_edges(const Positions& positions) const {
    Edges edges(size());
    for (NodeIndex index = 0; index < size(); ++index) {
      for (const NodeId id : node(index).after) {
        const std::optional<NodeIndex> other = find(positions, id);
        if (!other) {
          refuse(index, fmt::format("unknown dependency: the file has no node {}", id));
        }
        edges[index].push_back(*other);
      }
    }
    return edges;
  }

  [[nodiscard]] Edges with_streams(Edges edges, const std::vector<NodeIndex>& order) const {
    std::map<std::int64_t, NodeIndex> last_of_stream;
    for (const NodeIndex index : order) {
      if (const std::optional<std::int64_t> stream = node(index).stream) {
        if (const auto [last, first] = last_of_stream.try_emplace(*stream, index); !first) {
          edges[index].push_back(std::exchange(last->second, index));
        }
      }
    }
    return edges;
  }

  /// A root names itself as its parent, or a node that the converter dropped.
  [[nodiscard]] Edges with_control(Edges edges, const Positions& positions) const {
    for (NodeIndex index = 0; index < size(); ++index) {
      for (const NodeId id : node(index).after_control) {
        if (const std::optional<NodeIndex> other = find(positions, id); other && *other != index) {
          edges[index].push_back(*other);
        }
      }
    }
    return edges;
  }

  /// Takes these edges, unless they have a cycle.
  [[nodiscard]] bool adopt(Edges edges) {
    for (std::vector<NodeIndex>& earlier : edges) {
      std::ranges::sort(earlier);
      earlier.erase(std::ranges::unique(earlier).begin(), earlier.end());
    }
    // The calls are visited first, so that other nodes do not change their order.
    std::vector<NodeIndex> roots;
    std::ranges::copy_if(recorded_, std::back_inserter(roots),
                         [this](NodeIndex index) { return uses_fabric(node(index)); });
    roots.insert(roots.end(), recorded_.begin(), recorded_.end());
    Sorted sorted = sort(edges, roots);
    if (sorted.cycle) {
      return false;
    }
    earlier_ = std::move(edges);
    calls_ = std::move(sorted.nodes);
    std::erase_if(calls_, [this](NodeIndex index) { return !uses_fabric(node(index)); });
    return true;
  }

  /// Depth first from each root in turn, with a stack of its own, as a chain can be millions long.
  [[nodiscard]] static Sorted sort(const Edges& edges, const std::vector<NodeIndex>& roots) {
    enum class Visit : std::uint8_t { none, open, done };
    std::vector<Visit> visits(edges.size());
    std::vector<std::pair<NodeIndex, std::size_t>> path;
    Sorted sorted;
    for (const NodeIndex root : roots) {
      path.assign(visits[root] == Visit::none ? 1 : 0, {root, 0});
      while (!path.empty()) {
        const NodeIndex index = path.back().first;
        const std::size_t edge = path.back().second++;
        visits[index] = Visit::open;
        if (edge == edges[index].size()) {
          visits[index] = Visit::done;
          sorted.nodes.push_back(index);
          path.pop_back();
        } else if (const NodeIndex next = edges[index][edge]; visits[next] == Visit::none) {
          path.emplace_back(next, 0);
        } else if (visits[next] == Visit::open) {
          return {.cycle = std::pair(index, next)};
        }
      }
    }
    return sorted;
  }

  const Rank* rank_;
  Edges earlier_;
  Edges later_;
  std::vector<NodeIndex> recorded_;
  std::vector<NodeIndex> calls_;
  bool control_is_order_ = true;
};

/// What each GPU runs: its own rank, or the only one.
class PodGraph {
 public:
  PodGraph(const Trace& trace, GpuId gpus) : gpus_(gpus) {
    check_size(trace);
    for (const Rank& rank : trace.ranks) {
      ranks_.emplace_back(rank);
    }
  }

  [[nodiscard]] GpuId gpus() const { return gpus_; }
  [[nodiscard]] bool mirrored() const { return ranks_.size() == 1; }
  [[nodiscard]] const RankGraph& of(GpuId gpu) const { return ranks_[mirrored() ? 0 : gpu]; }
  [[nodiscard]] const Node& node(Place place) const { return of(place.gpu).rank().nodes[place.index]; }

  [[nodiscard]] std::string name(Place place) const {
    return describe(of(place.gpu).rank().file, node(place));
  }

  [[noreturn]] void refuse(Place place, std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", name(place), cause));
  }

 private:
  /// Mirroring makes a large graph of a small file.
  void check_size(const Trace& trace) const {
    constexpr std::size_t most_dependencies = std::size_t{8} * max_steps;
    const std::size_t copies = gpus_ / trace.ranks.size();
    std::size_t nodes = 0;
    std::size_t dependencies = 0;
    for (const Rank& rank : trace.ranks) {
      nodes += copies * rank.nodes.size();
      for (const Node& each : rank.nodes) {
        dependencies += copies * (each.after.size() + each.after_control.size());
      }
      if (nodes > max_steps || dependencies > most_dependencies) {
        throw InputError(fmt::format("{}: on {} GPUs the trace has more than {} nodes or {} dependencies",
                                     rank.file, gpus_, max_steps, most_dependencies));
      }
    }
  }

  GpuId gpus_;
  std::vector<RankGraph> ranks_;
};

}  // namespace ratsim::chakra::detail
