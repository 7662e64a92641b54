#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/core/parse.hpp"
#include "ratsim/workload/detail/block_pool.hpp"
#include "ratsim/workload/detail/rounds.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/kv_migration.hpp"
#include "ratsim/workload/model.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {
namespace detail {

/// Only whole blocks can be shared, so a shared unit is the shortest run of tokens that ends with both a hash
/// and a block. The rest of the prompt is a unit of its own.
[[nodiscard]] inline std::vector<BlockPool::Unit> units_of(const KvMigration& shape, std::size_t index) {
  const Prompt& prompt = shape.prompts[index];
  const std::uint64_t block = shape.model.block_tokens;
  const std::uint64_t span =
      std::lcm(block, checked_count("prefix_tokens", prompt.prefix_tokens, max_block_tokens));
  const std::uint64_t hashes = span / prompt.prefix_tokens;
  const std::uint64_t shared =
      shape.share_prefixes
          ? std::min<std::uint64_t>(prompt.prefix_ids.size() / hashes, prompt.input_tokens / span)
          : 0;
  std::vector<BlockPool::Unit> units;
  units.reserve(shared + 1);
  // A token's KV data depends on all tokens before it, so a unit's name does too.
  std::uint64_t name = span;
  for (std::size_t at = 0; at < shared * hashes; ++at) {
    name = mix(mix(name) + prompt.prefix_ids[at]);
    if ((at + 1) % hashes == 0) {
      units.push_back({name | 1U, span / block});
    }
  }
  units.push_back({2 * index, (prompt.input_tokens - shared * span + block - 1) / block});
  return units;
}

/// Returns the blocks of one pool.
[[nodiscard]] inline std::uint32_t checked_blocks(const KvMigration& shape, std::uint32_t layers) {
  const Model& model = shape.model;
  checked_count("in_flight", shape.in_flight);
  if (model.kv_bytes == 0_B || model.kv_bytes > 1_MiB) {
    throw InputError("a token's KV data in one layer must be from 1B to 1MiB");
  }
  const std::uint64_t blocks =
      shape.pool /
      (model.kv_bytes * checked_count("block_tokens", model.block_tokens, max_block_tokens) * model.layers);
  if (blocks > std::uint64_t{max_count} / shape.gpus * 16) {
    throw InputError(fmt::format("the footprint of {} blocks is too large for {} GPUs", blocks, shape.gpus));
  }
  double steps = 0;
  for (const Prompt& prompt : shape.prompts) {
    const std::uint64_t needed =
        (std::uint64_t{prompt.input_tokens} + model.block_tokens - 1) / model.block_tokens;
    if (needed > blocks) {
      throw InputError(fmt::format("a footprint of {} holds {} blocks, and a prompt of {} tokens needs {}",
                                   to_string(shape.pool), blocks, prompt.input_tokens, needed));
    }
    check_time(prompt.arrival);
    const auto of_a_layer = static_cast<double>(needed + 1);
    check_step_count(of_a_layer * std::min<double>(layers, 3.0 * shape.in_flight));
    steps += of_a_layer * layers;
  }
  check_step_count(steps, max_produced_steps);
  check_time(shape.token_time);
  if (!std::ranges::is_sorted(shape.prompts, std::less{}, &Prompt::arrival)) {
    throw InputError("the prompts must be in order of arrival");
  }
  return static_cast<std::uint32_t>(blocks);
}

/// Makes the layers of one prompt, as many at a time as are in flight.
class PromptProducer {
 public:
  /// `model` is each block's transfer, but for its NPA.
  PromptProducer(const Transfer& model, std::vector<std::uint32_t> blocks, Bytes layer_size,
                 std::uint32_t layers, std::uint32_t in_flight)
      : model_(model),
        blocks_(std::move(blocks)),
        layer_size_(layer_size),
        layers_(layers),
        awaited_(std::min(layers, in_flight)) {}

  bool operator()(Workload& workload) {
    for (std::size_t lane = 0; lane < awaited_.size() && next_ < layers_; ++lane, ++next_) {
      std::vector<Dependency> sent;
      sent.reserve(blocks_.size());
      for (const std::uint32_t slot : blocks_) {
        model_.npa = Npa{} + layer_size_ * next_ + model_.bytes * slot;
        sent.push_back(Dependency(workload.add(model_, awaited_[lane])).immediately());
      }
      awaited_[lane] = {Dependency(workload.add_delay({.gpu = model_.source}, sent))};
    }
    return next_ < layers_;
  }

 private:
  Transfer model_;
  std::vector<std::uint32_t> blocks_;
  Bytes layer_size_;
  std::uint32_t layers_;
  std::uint32_t next_ = 0;
  /// For each layer of the next part, the end of the one whose place it takes.
  std::vector<std::vector<Dependency>> awaited_;
};

/// Makes each prompt a workload of its own, since prompts overlap in time.
class KvProducer {
 public:
  explicit KvProducer(const KvMigration& shape)
      : shape_(std::make_shared<const KvMigration>(shape)),
        prefill_(checked_count("prefill_gpus", shape.prefill_gpus.value_or(shape.gpus / 2),
                               checked_gpus(shape.gpus) - 1)),
        layers_(checked_count("layers", shape.layers.value_or(shape.model.layers),
                              checked_count("layers", shape.model.layers))),
        blocks_(checked_blocks(shape, layers_)) {
    for (GpuId gpu = prefill_; gpu < shape.gpus; ++gpu) {
      pools_.emplace_back(blocks_, mix(shape.seed) + gpu);
    }
  }

  bool operator()(Workload& workload) {
    if (next_ < shape_->prompts.size()) {
      add_prompt(workload, next_++);
    }
    return next_ < shape_->prompts.size();
  }

 private:
  void add_prompt(Workload& workload, std::size_t index) {
    const KvMigration& shape = *shape_;
    const Prompt& prompt = shape.prompts[index];
    const auto source = static_cast<GpuId>(index % prefill_);
    const auto decoder = static_cast<GpuId>(index % pools_.size());
    const Picoseconds stay(scale_up(ticks(shape.token_time), prompt.output_tokens, 1));
    BlockPool::Placed placed = pools_[decoder].place(units_of(shape, index), prompt.arrival, stay);
    check_time(placed.start);
    const StepId first = workload.size();
    if (!placed.blocks.empty()) {
      const Bytes block = shape.model.kv_bytes * shape.model.block_tokens;
      const Transfer model{.source = source,
                           .destination = prefill_ + decoder,
                           .bytes = block,
                           .tenant = shape.tenant,
                           .earliest = placed.start};
      workload.add_workload(std::make_shared<const Workload>(
          shape.gpus,
          PromptProducer(model, std::move(placed.blocks), block * blocks_, layers_, shape.in_flight)));
    }
    workload.add_section(fmt::format("prompt {}", index), first);
  }

  std::shared_ptr<const KvMigration> shape_;
  GpuId prefill_;
  std::uint32_t layers_;
  std::uint32_t blocks_;
  std::vector<BlockPool> pools_;
  std::size_t next_ = 0;
};

}  // namespace detail

RATSIM_INLINE Workload kv_migration(const KvMigration& shape) {
  return {shape.gpus, detail::KvProducer(shape)};
}

namespace detail {

inline void read_prompt_options(OptionReader& options, const Recordings& files, KvMigration& shape) {
  PromptOptions asked{.count = static_cast<std::uint32_t>(shape.prompts.size())};
  options.count("count", asked.count, "prompts", "all");
  checked_count("count", asked.count.value_or(1), 1U << 20U);
  const std::optional<std::string> file =
      options.file("prompts", "a request trace of Azure, Mooncake, Qwen-Bailian, BurstGPT or Vidur");
  Prompt prompt;
  if (options.applies(!file)) {
    options.count("tokens", prompt.input_tokens, "of each prompt");
  }
  if (options.applies(file.has_value())) {
    options.choice("arrivals", asked.together, {"recorded", "together"}, "when a trace's prompts arrive");
    if (!asked.together) {
      options.read(
          {"time_unit", "", {"s", "ms", "us", "ns", "ps"}, "of a trace's times, if it does not show it"},
          asked.time_unit,
          [](std::string_view word) { return Clock(1_GHz).time(parse_duration(fmt::format("1{}", word))); });
    }
    options.count("hash_tokens", asked.hash_tokens,
                  "the tokens that each hash of a trace covers, if it does not show it");
    options.choice("prefixes", shape.share_prefixes, {"sent", "shared"},
                   "whether a prefix that is there already is sent");
  }
  if (!file) {
    shape.prompts.assign(
        asked.count ? *asked.count : throw ConfigError("count", "can be all only with a file of prompts"),
        prompt);
    return;
  }
  std::vector<std::string> notes;
  shape.prompts = files.prompts(*file, asked, notes);
  for (std::string& note : notes) {
    options.note(std::move(note));
  }
}

}  // namespace detail

RATSIM_INLINE Generator kv_generator() {
  const auto read_options = [](OptionReader& options, const Recordings& files) -> Generator::Build {
    KvMigration shape;
    detail::read_prompt_options(options, files, shape);
    shape.gpus = options.gpus(shape.gpus);
    detail::read_model(options, files, shape.model);
    options.read({"block_tokens", "N", {}, "tokens in a block (default the model's)"},
                 shape.model.block_tokens, parse_count);
    options.time("token_time", shape.token_time, "how long blocks are kept for each output token");
    options.count("prefill_gpus", shape.prefill_gpus, "the first GPUs, which send (default half)");
    options.bytes("footprint", shape.pool, "a GPU's pool");
    options.count("layers", shape.layers, "how many are sent", "all");
    options.count("in_flight", shape.in_flight, "layers");
    options.seed(shape.seed, "of the blocks' places");
    return [shape](const Config& /*config*/) { return kv_migration(shape); };
  };
  return {"kv", read_options};
}

}  // namespace ratsim
