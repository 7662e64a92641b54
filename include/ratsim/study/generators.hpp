#pragma once

// The generators by name, with their options as text.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "ratsim/analytic/estimate.hpp"
#include "ratsim/core/detail/digest.hpp"
#include "ratsim/study/detail/shapes.hpp"

namespace ratsim {

[[nodiscard]] inline std::vector<std::string_view> generator_names() {
  std::vector<std::string_view> names(detail::collective_names.begin(), detail::collective_names.end());
  names.insert(names.end(), {"alltoallv", "moe", "kv", "shmem", "random"});
  return names;
}

/// Before a generator's name, it tells that from a file of the same name.
inline constexpr std::string_view generator_prefix = "generator:";

namespace detail {

[[nodiscard]] inline std::string without_generator_prefix(std::string_view name) {
  return std::string(name.substr(name.starts_with(generator_prefix) ? generator_prefix.size() : 0));
}

}  // namespace detail

[[nodiscard]] inline bool is_generator(std::string_view name) {
  return std::ranges::count(generator_names(), detail::without_generator_prefix(name)) > 0;
}

[[nodiscard]] inline std::vector<WorkloadOption> generator_options() {
  std::vector<WorkloadOption> options;
  const auto add = [&](const char* name, const char* form, std::string_view words, const char* meaning) {
    const std::vector<std::string_view> listed = detail::split(words, " ");
    WorkloadOption& option = options.emplace_back();
    option.name = name;
    option.form = form;
    option.words.assign(listed.begin(), listed.end());
    option.meaning = meaning;
  };
  add("algorithm", "", "all_pairs ring hierarchical pool",
      "Collectives: directly (default), by ring, in a phase for each tier, or through a memory pool");
  add("layout", "", "contiguous paged packed tutel deepep deepep_v2",
      "alltoall: contiguous or paged; moe: packed, tutel, deepep or deepep_v2");
  add("groups", "LIST", "", "Collectives: the GPUs of each group, such as 0-3/4,6");
  add("group_size", "N", "", "Collectives: cut the pod into groups of this many");
  add("group_stride", "N", "", "Whose GPUs are this far apart (default 1)");
  add("root", "RANK", "", "broadcast: where it comes from (default 0)");
  add("cards", "N", "", "pool: memory cards (default 6)");
  add("chunks", "N", "", "pool: pieces of each block (default 4)");
  add("matrix", "FILE", "", "alltoallv: the bytes from each row to each column");
  add("model", "NAME", "", "moe, kv: deepseek-v3, mixtral-8x7b, qwen3-235b or llama-3-70b");
  add("tokens", "N", "", "moe: of each GPU (default 128); kv: of each prompt (default 1024)");
  add("layers", "N", "all", "moe (default 2), kv (default all)");
  add("steps", "N", "", "moe: passes through the layers (default 1)");
  add("routing", "FILE", "uniform skewed", "moe: how tokens choose experts (default uniform)");
  add("skew", "X", "",
      "moe: the busiest expert's load over the mean (default 5.8, or less with few experts)");
  add("experts", "N", "", "moe: in place of the model's");
  add("top_k", "N", "", "moe: in place of the model's");
  add("hidden", "N", "", "moe: in place of the model's");
  add("phases", "", "both dispatch combine", "moe: the calls of a layer (default both)");
  add("dtype", "", "fp8 bf16", "moe: of dispatch (default fp8)");
  add("once_per", "", "expert gpu", "moe, packed: a token is sent once for each expert (default) or GPU");
  add("capacity", "X", "", "moe, tutel: the capacity factor (default 1)");
  add("buffers", "", "reused fresh", "moe, Chakra: whether each call gets new pages (default reused)");
  add("compute", "TIME", "", "moe: between layers (default 20us)");
  add("tflops", "X", "", "moe, Chakra: a GPU's rate of operations (default 1000)");
  add("prompts", "FILE", "", "kv: a request trace of Azure, Mooncake, Qwen-Bailian, BurstGPT or Vidur");
  add("time_unit", "", "s ms us ns ps", "kv: of that trace's times, if it does not show it");
  add("hash_tokens", "N", "", "kv: the tokens that each of its hashes covers, if it does not show it");
  add("arrivals", "", "recorded together", "kv: when its prompts arrive (default recorded)");
  add("prefixes", "", "shared sent", "kv: whether a prefix that is there already is sent (default shared)");
  add("token_time", "TIME", "", "kv: how long blocks are kept for each output token (default 30ms)");
  add("prefill_gpus", "N", "", "kv: the first GPUs, which send (default half)");
  add("block_tokens", "N", "", "kv: tokens in a block (default the model's)");
  add("count", "N", "all", "kv: prompts (default 8); shmem: rounds (64); random: accesses of a GPU (4096)");
  add("footprint", "SIZE", "", "kv: a GPU's pool (default 64GiB); shmem: heap, random: range (1GiB)");
  add("op", "", "put get atomic signal", "shmem, random: the kind of access (default put)");
  add("in_flight", "N", "", "kv: layers (default 2); shmem: rounds (16); random: accesses (unlimited)");
  add("seed", "N", "", "moe, kv, random (default 1)");
  return options;
}

/// Builds one of the generators by name. `notes` gets what was taken from a file without being asked for.
[[nodiscard]] inline Workload generate(const WorkloadSpec& spec, const Config& config,
                                       const ReadText& read = read_text_file,
                                       std::vector<std::string>* notes = nullptr) {
  detail::OptionReader options(spec, config);
  const std::string name = detail::without_generator_prefix(spec.name);
  const auto checked = [&](auto shape) {
    options.finish(name + (spec.options.size() > 1 ? " with these options" : ""));
    if (notes != nullptr) {
      *notes = options.notes();
    }
    return shape;
  };
  if (detail::is_collective(name)) {
    const detail::CollectiveSpec asked = checked(detail::collective_in(name, options));
    if (notes != nullptr && asked.shape.algorithm == Algorithm::hierarchical &&
        std::ranges::none_of(detail::tiers_of(config),
                             [&](Tier tier) { return tier.gpus < asked.shape.gpus; })) {
      notes->emplace_back(
          "the GPUs span no leaves, pods or sites, so the hierarchical collective is all-pairs");
    }
    if (asked.pool) {
      return collective(asked.shape, *asked.pool);
    }
    return asked.paged ? alltoall(asked.paged_shape(config)) : collective(asked.shape, config);
  }
  if (name == "alltoallv") {
    return alltoallv(checked(detail::alltoallv_in(options, read)));
  }
  if (name == "moe") {
    return moe(checked(detail::moe_in(options, read)), config);
  }
  if (name == "kv") {
    return kv_migration(checked(detail::kv_in(options, read)));
  }
  if (name == "shmem") {
    return shmem(checked(detail::shmem_in(options)));
  }
  if (name == "random") {
    return random_access(checked(detail::random_in(options)));
  }
  throw InputError(fmt::format("{} is not the name of a workload ({})", detail::quote(spec.name),
                               detail::join(generator_names())));
}

/// Refuses a workload that has no closed form.
[[nodiscard]] inline Estimate estimate_by_name(const WorkloadSpec& spec, const Config& config) {
  const std::string name = detail::without_generator_prefix(spec.name);
  if (!detail::is_collective(name)) {
    throw InputError(fmt::format("{} cannot be estimated, only {} can; simulate it instead",
                                 detail::quote(spec.name), detail::join(detail::collective_names)));
  }
  detail::OptionReader options(spec, config);
  const detail::CollectiveSpec asked = detail::collective_in(name, options);
  options.finish(name);
  if (asked.pool) {
    throw InputError("the estimate does not cover a memory pool; simulate instead");
  }
  return asked.paged ? estimate(asked.paged_shape(config), config) : estimate(asked.shape, config);
}

/// Turns names into workloads. A sweep may call `make` from several threads at once.
struct WorkloadFactory {
  std::function<Workload(const WorkloadSpec&, const Config&)> make =
      [](const WorkloadSpec& spec, const Config& config) { return generate(spec, config); };
  /// The options that `make` knows, so that a misspelt one is refused before anything runs.
  std::vector<WorkloadOption> options = generator_options();
  /// Text that changes when the name of a workload, or of a file in an option, comes to mean something else.
  /// A folder is resumed only if it is the same. It is asked once for each name, and may throw to refuse that
  /// name.
  std::function<std::string(const std::string&)> fingerprint = [](const std::string& name) {
    std::error_code ignored;
    return !is_generator(name) && std::filesystem::is_regular_file(name, ignored)
               ? detail::Digest(read_text_file(name)).text()
               : "";
  };
};

}  // namespace ratsim
