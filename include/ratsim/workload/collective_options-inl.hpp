#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/workload/collective.hpp"
#include "ratsim/workload/collective_options.hpp"
#include "ratsim/workload/detail/rank_grid.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/memory_pool.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {
namespace detail {

RATSIM_INLINE bool is_collective(std::string_view name) {
  return std::ranges::find(collective_names, name) != collective_names.end();
}

RATSIM_INLINE Group parse_group(std::string_view text) {
  Group group;
  for (const std::string_view item : split(text, "[], ")) {
    const std::size_t dash = item.find('-', 1);
    const std::uint64_t first = parse_whole(item.substr(0, dash), max_gpus - 1);
    const std::uint64_t last =
        dash == std::string_view::npos ? first : parse_whole(item.substr(dash + 1), max_gpus - 1);
    if (last < first || group.size() > max_gpus) {
      throw InputError(fmt::format("{} is not a list of GPUs such as 0-3,8", quote(text)));
    }
    for (std::uint64_t gpu = first; gpu <= last; ++gpu) {
      group.push_back(static_cast<GpuId>(gpu));
    }
  }
  if (group.empty()) {
    throw InputError("the list of GPUs is empty");
  }
  return group;
}

/// `0-3/4,6`, or lists in brackets.
[[nodiscard]] inline std::vector<Group> parse_groups(std::string_view text) {
  std::vector<Group> groups;
  std::ranges::transform(split(text, "/]"), std::back_inserter(groups), parse_group);
  if (std::ranges::all_of(groups, [](const Group& group) { return group.size() < 2; })) {
    throw InputError(fmt::format(
        "{} has no group of two GPUs; in a sweep, put a value with commas in brackets", quote(text)));
  }
  return groups;
}

RATSIM_INLINE std::vector<Group> groups_in(OptionReader& options, GpuId gpus) {
  std::vector<Group> groups;
  const bool cut = options.has("group_size");
  if (!cut && options.has("group_stride")) {
    throw ConfigError("group_stride", "needs group_size");
  }
  if (options.applies(!cut)) {
    options.read({"groups", "LIST", {}, "the GPUs of each group, such as 0-3/4,6"}, groups, parse_groups);
  }
  std::optional<GpuId> given_size;
  GpuId stride = 1;
  options.count("group_size", given_size, "cut the pod into groups of this many");
  options.count("group_stride", stride, "how far apart their GPUs are");
  if (!cut) {
    return groups;
  }
  const GpuId size = *given_size;
  const GpuId span =
      checked_count("group_size", size, max_gpus) * checked_count("group_stride", stride, max_gpus);
  if (checked_gpus(gpus) % span != 0) {
    throw ConfigError("group_size", fmt::format("groups of {} GPUs that are {} apart do not fill a pod of {}",
                                                size, stride, gpus));
  }
  groups.resize(gpus / size);
  for (GpuId gpu = 0; gpu < gpus; ++gpu) {
    groups[gpu / span * stride + gpu % stride].push_back(gpu);
  }
  return groups;
}

RATSIM_INLINE void read_nccl_buffers(OptionReader& options, Algorithm algorithm, NcclBuffers& buffers) {
  if (options.applies(algorithm == Algorithm::nccl)) {
    options.choice("nccl_buffers", buffers, {"staged", "registered", "symmetric"}, "where NCCL's data lands");
  }
}

RATSIM_INLINE CollectiveSpec collective_in(std::string_view name, OptionReader& options) {
  CollectiveSpec spec{.shape = {.kind = static_cast<CollectiveKind>(
                                    std::ranges::find(collective_names, name) - collective_names.begin())}};
  Collective& shape = spec.shape;
  shape.gpus = options.gpus(shape.gpus);
  shape.size = options.size(shape.size);
  unsigned algorithm = 0;
  std::vector<std::string> algorithms(algorithm_names.begin(), algorithm_names.end());
  algorithms.emplace_back("pool");
  options.choice("algorithm", algorithm, algorithms,
                 "directly, by ring, in a phase for each tier, as NCCL runs it, in the switch, or through a "
                 "memory pool");
  const bool pool = algorithm == algorithm_names.size();
  shape.algorithm = pool ? Algorithm::all_pairs : static_cast<Algorithm>(algorithm);
  read_nccl_buffers(options, shape.algorithm, shape.nccl_buffers);
  if (options.applies(shape.kind == CollectiveKind::broadcast)) {
    options.count("root", shape.root, "the rank that a broadcast comes from");
  }
  if (options.applies(pool)) {
    options.count("cards", spec.pool.emplace().cards, "the memory cards of a pool");
    options.count("chunks", spec.pool->chunks, "the pieces of each block in a pool");
  }
  if (options.applies(shape.kind == CollectiveKind::all_to_all && algorithm == 0)) {
    options.choice("layout", spec.paged, {"contiguous", "paged"},
                   "whether each source of an All-to-All has its own pages");
  }
  if (options.applies(!pool && !spec.paged)) {
    shape.groups = groups_in(options, shape.gpus);
  }
  return spec;
}

[[nodiscard]] inline Generator::Build read_collective(std::string_view name, OptionReader& options) {
  return [asked = collective_in(name, options), &options](const Config& config) {
    const auto spanned = [&](Tier tier) { return tier.gpus < asked.shape.gpus; };
    if (asked.shape.algorithm == Algorithm::hierarchical && std::ranges::none_of(tiers_of(config), spanned)) {
      options.note("the GPUs span no leaves, pods or sites, so the hierarchical collective is all-pairs");
    }
    if (asked.pool) {
      return collective(asked.shape, *asked.pool);
    }
    return asked.paged ? alltoall(asked.paged_shape(config)) : collective(asked.shape, config);
  };
}

}  // namespace detail

RATSIM_INLINE std::vector<Generator> collective_generators() {
  std::vector<Generator> generators;
  generators.reserve(detail::collective_names.size());
  for (const std::string_view name : detail::collective_names) {
    generators.push_back({name,
                          [name](OptionReader& options, const Recordings& /*files*/) {
                            return detail::read_collective(name, options);
                          },
                          "collectives"});
  }
  return generators;
}

}  // namespace ratsim
