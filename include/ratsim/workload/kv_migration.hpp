#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/model.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {

/// One request to a language model.
struct Prompt {
  Picoseconds arrival{};
  std::uint32_t input_tokens = 1024;
  std::uint32_t output_tokens = 128;
  /// One for each `prefix_tokens` of the input. Prompts have the same KV data as far as these are all equal.
  std::vector<std::uint64_t> prefix_ids{};
  std::uint32_t prefix_tokens = 512;

  friend bool operator==(const Prompt&, const Prompt&) = default;
};

/// How to read a file of prompts.
struct PromptOptions {
  /// Only the earliest prompts are kept; by default all.
  std::optional<std::uint32_t> count{};
  /// All arrive at time 0, so that the file needs no times.
  bool together = false;
  /// What a time of 1 stands for, and how many tokens a hash covers. By default the file must show them.
  std::optional<Picoseconds> time_unit{};
  std::optional<std::uint32_t> hash_tokens{};
};

/// Each prompt's KV cache goes from a prefill GPU into scattered blocks of a decode GPU's pool.
struct KvMigration {
  Model model = ratsim::model("llama-3-70b");
  GpuId gpus = 16;
  /// The first GPUs; by default half of them. The others decode.
  std::optional<GpuId> prefill_gpus{};
  /// In order of arrival.
  std::vector<Prompt> prompts = std::vector<Prompt>(8);
  /// Of each decode GPU, for all layers. Assumed.
  Bytes pool = 64_GiB;
  /// Only the first layers are sent; by default all.
  std::optional<std::uint32_t> layers{};
  /// Layers of one prompt that are on their way at a time. Assumed.
  std::uint32_t in_flight = 2;
  /// A prompt keeps its blocks for this long for each output token. Assumed.
  Picoseconds token_time = 30_ms;
  /// Prefixes that the decode GPU already holds are not sent again.
  bool share_prefixes = true;
  std::uint64_t seed = 1;
  TenantId tenant = 0;
};

namespace detail {

inline constexpr std::uint32_t max_block_tokens = 1U << 16U;

}  // namespace detail

/// Prompts take turns over the prefill GPUs and over the decode GPUs. Each is a section.
[[nodiscard]] RATSIM_INLINE Workload kv_migration(const KvMigration& shape);

[[nodiscard]] RATSIM_INLINE Generator kv_generator();

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/kv_migration-inl.hpp"
#endif
