#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/workload/chakra/groups.hpp"
#include "ratsim/workload/chakra/options.hpp"
#include "ratsim/workload/collective.hpp"
#include "ratsim/workload/detail/rank_grid.hpp"

namespace ratsim::chakra::detail {

/// One collective, with the node of each member in the order of its group.
struct CollectiveCall {
  std::size_t group = 0;
  std::vector<Place> members{};
  /// Empty for a barrier.
  std::optional<CollectiveKind> kind{};
  /// The larger of one GPU's input and output. In an All-to-All, that of the member with the most.
  Bytes size{};
  /// Each member's input, in an All-to-All.
  std::vector<Bytes> inputs{};
};

struct Message {
  Place send{};
  Place receive{};
  Bytes size{};
};

struct Matches {
  std::vector<CollectiveCall> collectives{};
  std::vector<Message> messages{};
  /// For each group in use, its members by tier.
  std::vector<ratsim::detail::RankGrid> grids{};
};

[[nodiscard]] constexpr std::string_view name_of(CommType type) {
  constexpr std::array<std::string_view, 10> names = {
      "all-reduce", "reduce",         "all-gather",           "gather", "scatter", "broadcast",
      "all-to-all", "reduce-scatter", "reduce-scatter-block", "barrier"};
  return names.at(static_cast<std::size_t>(type));
}

[[nodiscard]] constexpr std::optional<CollectiveKind> kind_of(CommType type) {
  switch (type) {
    case CommType::all_reduce:
      return CollectiveKind::all_reduce;
    case CommType::all_gather:
      return CollectiveKind::all_gather;
    case CommType::broadcast:
      return CollectiveKind::broadcast;
    case CommType::all_to_all:
      return CollectiveKind::all_to_all;
    case CommType::reduce_scatter:
      return CollectiveKind::reduce_scatter;
    default:
      return std::nullopt;
  }
}

/// Chakra has no ids across ranks, so calls are paired by their order.
class Matcher {
 public:
  Matcher(const PodGraph& graph, const Communicators& groups, const Options& options, const Config& config)
      : graph_(&graph),
        options_(&options),
        tiers_(tiers_for(options, config, graph.gpus())),
        groups_(graph, groups, tiers_, !options.dimensions.empty()) {}

  [[nodiscard]] Matches run() && {
    for (GpuId gpu = 0; gpu < graph_->gpus(); ++gpu) {
      for (const NodeIndex index : graph_->of(gpu).calls()) {
        const Place place{.gpu = gpu, .index = index};
        graph_->node(place).type == NodeType::collective ? file_collective(place) : file_message(place);
      }
    }
    for (const auto& [group, calls] : collectives_) {
      match_collectives(group, calls);
    }
    for (const auto& [route, ends] : routes_) {
      match_messages(route, ends);
    }
    for (const Group& group : groups_.groups()) {
      matches_.grids.emplace_back(group, tiers_, options_->algorithm == Algorithm::ring);
    }
    return std::move(matches_);
  }

 private:
  using Calls = std::vector<Place>;
  /// Source, destination and tag.
  using Route = std::tuple<GpuId, GpuId, std::int64_t>;
  struct Ends {
    Calls sends;
    Calls receives;
  };

  /// The last one holds all GPUs.
  [[nodiscard]] static std::vector<Tier> tiers_for(const Options& options, const Config& config, GpuId gpus) {
    std::vector<Tier> tiers = options.dimensions;
    if (tiers.empty()) {
      tiers = ratsim::detail::tiers_of(config);
      std::erase_if(tiers, [gpus](const Tier& tier) { return tier.gpus >= gpus; });
      tiers.push_back({.gpus = gpus});
    }
    for (Tier& tier : tiers) {
      tier.ring = tier.ring && options.algorithm != Algorithm::all_pairs;
    }
    return tiers;
  }

  [[nodiscard]] Bytes element_size() const { return options_->element_size.value_or(1_B); }
  [[nodiscard]] Bytes bytes_of(Place place) const {
    return element_size() * graph_->node(place).size->count();
  }

  void check_size(Place place) const {
    const Node& node = graph_->node(place);
    if (!node.size) {
      graph_->refuse(place, node.counts_chunks ? "it counts chunks (msg_chunk_cnt) and has no comm_size; run "
                                                 "the MSCCL XML that it was made from"
                                               : "comm_size is missing");
    }
    // No address can then overflow.
    if (node.size->count() > 1024_GiB / element_size()) {
      graph_->refuse(place, fmt::format("comm_size is {}, which is more than 1TiB", node.size->count()));
    }
  }

  void file_collective(Place place) {
    const std::optional<CommType> type = graph_->node(place).comm_type;
    if (!type) {
      graph_->refuse(place, "comm_type is missing");
    }
    if (type != CommType::barrier) {
      if (!kind_of(*type)) {
        graph_->refuse(place, fmt::format("the collective '{}' is not supported", name_of(*type)));
      }
      check_size(place);
    }
    const GroupRank rank = groups_.rank_of(place);
    std::vector<Calls>& calls = collectives_[rank.group];
    calls.resize(groups_.groups()[rank.group].size());
    calls[rank.position].push_back(place);
  }

  void file_message(Place place) {
    const Node& node = graph_->node(place);
    const bool sends = node.type == NodeType::send;
    const std::optional<GpuId> peer = sends ? node.destination : node.source;
    if (!peer) {
      graph_->refuse(place,
                     fmt::format("{} is missing, so its peer is unknown", sends ? "comm_dst" : "comm_src"));
    }
    if (graph_->mirrored() || *peer >= graph_->gpus()) {
      graph_->refuse(place, fmt::format("missing ranks: its peer, rank {}, has no file{}", *peer,
                                        graph_->mirrored() ? ", and a mirror cannot stand in for it" : ""));
    }
    if (const GpuId own = (sends ? node.source : node.destination).value_or(place.gpu); own != place.gpu) {
      graph_->refuse(place, fmt::format("{} is {}, but the file is that of rank {}",
                                        sends ? "comm_src" : "comm_dst", own, place.gpu));
    }
    if (sends) {
      check_size(place);
      routes_[{place.gpu, *peer, node.tag}].sends.push_back(place);
    } else {
      routes_[{*peer, place.gpu, node.tag}].receives.push_back(place);
    }
  }

  [[nodiscard]] std::string summary(Place collective) const {
    const Node& node = graph_->node(collective);
    return node.comm_type == CommType::barrier
               ? "barrier"
               : fmt::format("{} of {} bytes", name_of(*node.comm_type), node.size->count());
  }

  void match_collectives(std::size_t group, const std::vector<Calls>& calls) {
    const auto [fewest, most] =
        std::ranges::minmax_element(calls, {}, [](const Calls& of) { return of.size(); });
    if (fewest->size() != most->size()) {
      const GpuId idle = groups_.groups()[group][static_cast<std::size_t>(fewest - calls.begin())];
      graph_->refuse((*most)[fewest->size()],
                     fmt::format("unmatched collective: this rank has {} in its group, and rank {} has {}",
                                 most->size(), idle, fewest->size()));
    }
    for (std::size_t turn = 0; turn < most->size(); ++turn) {
      const Place leader = calls.front()[turn];
      const Node& first = graph_->node(leader);
      CollectiveCall call{.group = group, .kind = kind_of(*first.comm_type)};
      const bool all_to_all = call.kind == CollectiveKind::all_to_all;
      for (const Calls& member : calls) {
        const Place place = call.members.emplace_back(member[turn]);
        if (const Node& node = graph_->node(place);
            node.comm_type != first.comm_type || (call.kind && !all_to_all && node.size != first.size)) {
          graph_->refuse(place, fmt::format("the members of a collective disagree: {} here, but {} in {}",
                                            summary(place), summary(leader), graph_->name(leader)));
        }
        if (all_to_all) {
          call.size = std::max(call.size, call.inputs.emplace_back(bytes_of(place)));
        }
      }
      if (call.kind && !all_to_all) {
        call.size = bytes_of(leader) * (call.kind == CollectiveKind::all_gather ? calls.size() : 1);
      }
      matches_.collectives.push_back(std::move(call));
    }
  }

  void match_messages(const Route& route, const Ends& ends) {
    const auto& [sends, receives] = ends;
    if (sends.size() != receives.size()) {
      const bool spare_send = sends.size() > receives.size();
      graph_->refuse(
          spare_send ? sends[receives.size()] : receives[sends.size()],
          fmt::format("unmatched {}: from rank {} to rank {} with tag {} there are {} send(s) and {} "
                      "receive(s)",
                      spare_send ? "send" : "receive", std::get<0>(route), std::get<1>(route),
                      std::get<2>(route), sends.size(), receives.size()));
    }
    for (std::size_t turn = 0; turn < sends.size(); ++turn) {
      const Bytes size = *graph_->node(sends[turn]).size;
      if (const Bytes expected = graph_->node(receives[turn]).size.value_or(size); expected != size) {
        graph_->refuse(receives[turn], fmt::format("it receives {} bytes, but {} sends {}", expected.count(),
                                                   graph_->name(sends[turn]), size.count()));
      }
      matches_.messages.push_back(
          {.send = sends[turn], .receive = receives[turn], .size = bytes_of(sends[turn])});
    }
  }

  const PodGraph* graph_;
  const Options* options_;
  std::vector<Tier> tiers_;
  GroupTable groups_;
  /// For each group, each member's calls.
  std::map<std::size_t, std::vector<Calls>> collectives_;
  std::map<Route, Ends> routes_;
  Matches matches_;
};

}  // namespace ratsim::chakra::detail
