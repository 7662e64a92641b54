#pragma once

// Each generator's parameters from its options.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>
#include <string>

#include "ratsim/io/prompt_reader.hpp"
#include "ratsim/io/routing_reader.hpp"
#include "ratsim/io/traffic_matrix.hpp"
#include "ratsim/study/detail/option_reader.hpp"
#include "ratsim/workload/memory_pool.hpp"
#include "ratsim/workload/moe.hpp"
#include "ratsim/workload/random_access.hpp"
#include "ratsim/workload/shmem.hpp"

namespace ratsim::detail {

/// In the order of `CollectiveKind`.
inline constexpr std::array<std::string_view, 5> collective_names = {"alltoall", "allreduce", "allgather",
                                                                     "reducescatter", "broadcast"};

[[nodiscard]] inline bool is_collective(std::string_view name) {
  return std::ranges::find(collective_names, name) != collective_names.end();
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

[[nodiscard]] inline std::vector<Group> groups_in(OptionReader& options, GpuId gpus) {
  std::vector<Group> groups;
  if (!options.has("group_size")) {
    if (options.has("group_stride")) {
      throw ConfigError("group_stride", "needs group_size");
    }
    options.read("groups", groups, parse_groups);
    return groups;
  }
  GpuId size = 0;
  GpuId stride = 1;
  options.count("group_size", size);
  options.count("group_stride", stride);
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

struct CollectiveSpec {
  Collective shape;
  std::optional<MemoryPool> pool{};
  /// An All-to-All with each source on pages of its own.
  bool paged = false;

  [[nodiscard]] AllToAll paged_shape(const Config& config) const {
    return {shape.gpus, shape.size, config.mmu.page_size};
  }
};

[[nodiscard]] inline CollectiveSpec collective_in(std::string_view name, OptionReader& options) {
  CollectiveSpec spec{.shape = {.kind = static_cast<CollectiveKind>(
                                    std::ranges::find(collective_names, name) - collective_names.begin())}};
  Collective& shape = spec.shape;
  shape.gpus = options.gpus(shape.gpus);
  shape.size = options.size(shape.size);
  unsigned algorithm = 0;
  options.choice("algorithm", algorithm, {"all_pairs", "ring", "hierarchical", "pool"});
  const bool pool = algorithm > static_cast<unsigned>(Algorithm::hierarchical);
  shape.algorithm = pool ? Algorithm::all_pairs : static_cast<Algorithm>(algorithm);
  if (shape.kind == CollectiveKind::broadcast) {
    options.count("root", shape.root);
  }
  if (pool) {
    options.count("cards", spec.pool.emplace().cards);
    options.count("chunks", spec.pool->chunks);
    return spec;
  }
  if (shape.kind == CollectiveKind::all_to_all && algorithm == 0) {
    options.choice("layout", spec.paged, {"contiguous", "paged"});
  }
  if (!spec.paged) {
    shape.groups = groups_in(options, shape.gpus);
  }
  return spec;
}

[[nodiscard]] inline AllToAllV alltoallv_in(OptionReader& options, const ReadText& read) {
  const std::optional<std::string> file = options.text("matrix");
  if (!file) {
    throw ConfigError("matrix", "is missing: alltoallv needs a file with a square of sizes");
  }
  std::istringstream text(read(*file));
  AllToAllV shape{.matrix = read_traffic_matrix(text, *file), .gpus = options.gpus()};
  shape.groups = groups_in(options, options.gpus(static_cast<GpuId>(shape.matrix.size())));
  return shape;
}

inline void read_routing(OptionReader& options, const ReadText& read, Moe& shape) {
  const bool named = options.has("model");
  options.read("model", shape.model, model);
  const std::string routing = options.text("routing").value_or(options.has("skew") ? "skewed" : "uniform");
  if (routing != "uniform" && routing != "skewed") {
    std::istringstream text(read(routing));
    shape.routing = read_expert_routing(text, routing);
  }
  if (named && shape.routing.omits_unused && shape.routing.experts < shape.model.experts &&
      shape.routing.top_k.value_or(shape.model.top_k) == shape.model.top_k) {
    shape.routing.experts = shape.model.experts;
  }
  const std::optional<ExpertId> recorded = shape.routing.experts;
  if (named && recorded && *recorded != shape.model.experts && !options.has("experts")) {
    throw InputError(fmt::format("{} has {} experts and {} has {}; set experts to {} to mix them", routing,
                                 *recorded, shape.model.name, shape.model.experts, *recorded));
  }
  options.count("experts", shape.routing.experts);
  options.count("top_k", shape.routing.top_k);
  if (recorded) {
    options.note(fmt::format("{}: taken as {} experts, of which a token picks {}", routing,
                             *shape.routing.experts, shape.routing.top_k.value_or(shape.model.top_k)));
  }
  if (routing == "skewed") {
    // The median over the layers of one DeepSeek-V3 recording, if the model's shape leaves room for it.
    constexpr double recorded_skew = 5.8;
    const double most = 1.0 * shape.routing.experts.value_or(shape.model.experts) /
                        std::max(1U, shape.routing.top_k.value_or(shape.model.top_k));
    shape.routing.skew = std::min(recorded_skew, (1 + most) / 2);
    options.read("skew", shape.routing.skew, parse_real);
  }
}

[[nodiscard]] inline Moe moe_in(OptionReader& options, const ReadText& read) {
  Moe shape;
  read_routing(options, read, shape);
  shape.gpus = options.gpus(std::clamp(shape.routing.experts.value_or(shape.model.experts), 2U, shape.gpus));
  options.count("hidden", shape.model.hidden);
  options.count("tokens", shape.tokens);
  options.count("layers", shape.layers, "all");
  options.count("steps", shape.steps);
  options.choice("layout", shape.layout, {"packed", "tutel", "deepep", "deepep_v2"});
  options.choice("phases", shape.phases, {"both", "dispatch", "combine"});
  options.choice("dtype", shape.fp8_dispatch, {"bf16", "fp8"});
  options.choice("once_per", shape.once_per_gpu, {"expert", "gpu"});
  options.choice("buffers", shape.fresh_buffers, {"reused", "fresh"});
  options.time("compute", shape.compute);
  options.operation_rate(shape.operations_per_second);
  options.count("seed", shape.seed);
  if (shape.layout == MoeLayout::tutel) {
    options.read("capacity", shape.capacity, parse_real);
  }
  return shape;
}

[[nodiscard]] inline KvMigration kv_in(OptionReader& options, const ReadText& read) {
  KvMigration shape;
  std::optional<std::uint32_t> count = static_cast<std::uint32_t>(shape.prompts.size());
  options.count("count", count, "all");
  checked_count("count", count.value_or(1), 1U << 20U);
  if (const std::optional<std::string> file = options.text("prompts")) {
    std::istringstream text(read(*file));
    PromptOptions asked{.count = count};
    options.choice("arrivals", asked.together, {"recorded", "together"});
    if (!asked.together) {
      options.read("time_unit", asked.time_unit, parse_time_unit);
    }
    options.count("hash_tokens", asked.hash_tokens);
    options.choice("prefixes", shape.share_prefixes, {"sent", "shared"});
    std::vector<std::string> notes;
    shape.prompts = read_prompts(text, *file, asked, &notes);
    for (std::string& note : notes) {
      options.note(std::move(note));
    }
  } else {
    Prompt prompt;
    options.count("tokens", prompt.input_tokens);
    shape.prompts.assign(
        count ? *count : throw ConfigError("count", "can be all only with a file of prompts"), prompt);
  }
  shape.gpus = options.gpus(shape.gpus);
  options.read("model", shape.model, model);
  options.count("block_tokens", shape.model.block_tokens);
  options.time("token_time", shape.token_time);
  options.count("prefill_gpus", shape.prefill_gpus);
  options.read("footprint", shape.pool, parse_byte_count);
  options.count("layers", shape.layers, "all");
  options.count("in_flight", shape.in_flight);
  options.count("seed", shape.seed);
  return shape;
}

[[nodiscard]] inline Shmem shmem_in(OptionReader& options) {
  Shmem shape;
  shape.gpus = options.gpus(shape.gpus);
  shape.size = options.size(shape.size);
  options.read("footprint", shape.heap, parse_byte_count);
  options.count("count", shape.count);
  options.choice("op", shape.op, {"put", "get", "atomic", "signal"});
  options.count("in_flight", shape.in_flight);
  return shape;
}

[[nodiscard]] inline RandomAccess random_in(OptionReader& options) {
  RandomAccess shape;
  shape.gpus = options.gpus(shape.gpus);
  options.read("footprint", shape.footprint, parse_byte_count);
  options.count("count", shape.count);
  options.choice("op", shape.op, {"put", "get", "atomic"});
  shape.size = options.size(shape.op == Op::atomic ? 8_B : shape.size);
  options.count("in_flight", shape.in_flight, "unlimited");
  options.count("seed", shape.seed);
  return shape;
}

}  // namespace ratsim::detail
