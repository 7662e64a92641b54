#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/workload/chakra/graph.hpp"

namespace ratsim::chakra::detail {

/// A GPU's place in one of the groups in use.
struct GroupRank {
  std::size_t group = 0;
  std::size_t position = 0;
};

/// Finds the GPUs that a collective node means.
class GroupTable {
 public:
  /// `dimensions` are those that `involved_dim` counts. If they are `exact`, it may list further ones, as in
  /// ASTRA-sim. Otherwise leaving out a further one shows that the trace is for another network.
  GroupTable(const PodGraph& graph, const Communicators& defined, std::vector<Tier> dimensions, bool exact)
      : graph_(&graph), defined_(&defined), dimensions_(std::move(dimensions)), exact_(exact) {
    // An unused group may be the only sign that the last files are missing.
    if (!graph.mirrored()) {
      for (const auto& [name, communicator] : defined) {
        static_cast<void>(members_of(name, communicator));
      }
    }
  }

  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }

  [[nodiscard]] GroupRank rank_of(Place place) {
    const std::string& name = graph_->node(place).group;
    const auto definition = defined_->find(name);
    const bool all_ranks =
        name.empty() || (name == "0" && (definition == defined_->end() || definition->second.ranks.empty()));
    const Ranks& ranks = all_ranks ? along_dimensions(place) : named(name, place);
    const auto found = ranks.find(place.gpu);
    if (found == ranks.end()) {
      graph_->refuse(place, fmt::format("rank {} is not in group {}", place.gpu, quote(name)));
    }
    return found->second;
  }

 private:
  using Ranks = std::map<GpuId, GroupRank>;

  [[nodiscard]] Group members_of(const std::string& name, const Communicator& communicator) const {
    return ratsim::blaming(fmt::format("{}: group {}", communicator.file, quote(name)), [&] {
      if (!graph_->mirrored() && communicator.world_size > graph_->gpus()) {
        throw InputError(fmt::format("missing ranks: it has {}, but the files end at rank {}",
                                     *communicator.world_size, graph_->gpus() - 1));
      }
      for (const GpuId rank : communicator.ranks) {
        if (rank >= graph_->gpus()) {
          throw InputError(fmt::format("missing ranks: it names rank {}, but the {} at rank {}", rank,
                                       graph_->mirrored() ? "mirror ends" : "files end", graph_->gpus() - 1));
        }
      }
      return ratsim::detail::checked_group(communicator.ranks, graph_->gpus());
    });
  }

  /// GPUs are together if they differ only in the dimensions that the node involves.
  [[nodiscard]] const Ranks& along_dimensions(Place user) {
    const std::uint32_t listed = graph_->node(user).omitted_dimensions;
    const std::uint32_t omitted = listed & ((1U << dimensions_.size()) - 1);
    if (omitted != listed && !exact_) {
      graph_->refuse(user,
                     fmt::format("its involved_dim leaves out dimension {}, and this fabric has {}; give "
                                 "the network that the trace was made for (--network)",
                                 std::bit_width(listed), dimensions_.size()));
    }
    Ranks& ranks = by_omitted_dimensions_[omitted];
    if (ranks.empty()) {
      std::map<GpuId, Group> by_first_member;
      for (GpuId gpu = 0; gpu < graph_->gpus(); ++gpu) {
        by_first_member[first_member(gpu, omitted)].push_back(gpu);
      }
      for (auto& [first, members] : by_first_member) {
        add(std::move(members), ranks);
      }
    }
    return ranks;
  }

  [[nodiscard]] GpuId first_member(GpuId gpu, std::uint32_t omitted) const {
    GpuId first = 0;
    GpuId inner = 1;
    for (const Tier& dimension : dimensions_) {
      first += (omitted & 1U) != 0 ? gpu % dimension.gpus - gpu % inner : 0;
      inner = dimension.gpus;
      omitted >>= 1U;
    }
    return first;
  }

  [[nodiscard]] const Ranks& named(const std::string& name, Place user) {
    Ranks& ranks = by_name_[name];
    if (!ranks.empty()) {
      return ranks;
    }
    const auto found = defined_->find(name);
    if (found == defined_->end()) {
      graph_->refuse(user, fmt::format("group {} is not defined; {}", quote(name), what_is_defined()));
    }
    const Group members = members_of(name, found->second);
    if (!graph_->mirrored()) {
      add(members, ranks);
    } else if (!tile(members, ranks)) {
      graph_->refuse(user, fmt::format("shifted copies of group {} do not fill a mirror of {} GPUs",
                                       quote(name), graph_->gpus()));
    }
    return ranks;
  }

  [[nodiscard]] std::string what_is_defined() const {
    constexpr std::size_t most_named = 8;
    if (defined_->empty()) {
      return "give a groups file that has it (--comm-groups)";
    }
    const std::string& file = defined_->begin()->second.file;
    std::vector<std::string> names;
    for (const auto& [name, communicator] : *defined_) {
      if (communicator.file == file) {
        names.push_back(quote(name));
      }
    }
    const std::size_t count = names.size();
    names.resize(std::min(count, most_named));
    return fmt::format("{} has only {}{}", file, ratsim::detail::join(names),
                       count > most_named ? fmt::format(" and {} more", count - most_named) : "");
  }

  /// In a mirror every GPU makes the call, so each needs a group of this shape.
  [[nodiscard]] bool tile(const Group& shape, Ranks& ranks) {
    const GpuId lowest = std::ranges::min(shape);
    for (GpuId first = 0; first < graph_->gpus(); ++first) {
      if (ranks.contains(first)) {
        continue;
      }
      Group copy = shape;
      for (GpuId& gpu : copy) {
        gpu = gpu - lowest + first;
        if (gpu >= graph_->gpus() || ranks.contains(gpu)) {
          return false;
        }
      }
      add(std::move(copy), ranks);
    }
    return true;
  }

  void add(Group members, Ranks& ranks) {
    for (std::size_t position = 0; position < members.size(); ++position) {
      ranks[members[position]] = {.group = groups_.size(), .position = position};
    }
    groups_.push_back(std::move(members));
  }

  const PodGraph* graph_;
  const Communicators* defined_;
  std::vector<Tier> dimensions_;
  bool exact_;
  std::map<std::string, Ranks> by_name_;
  std::map<std::uint32_t, Ranks> by_omitted_dimensions_;
  std::vector<Group> groups_;
};

}  // namespace ratsim::chakra::detail
