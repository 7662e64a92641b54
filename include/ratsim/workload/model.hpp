#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {

/// The defaults are DeepSeek-V3's. With no `kv_latent`, it is the usual attention with grouped queries.
struct Attention {
  std::uint32_t heads = 128;
  /// Tensor parallelism can split the KV cache this many ways.
  std::uint32_t kv_heads = 1;
  /// Of a query or a key, with its positional part; and of a value.
  std::uint32_t key_size = 192;
  std::uint32_t value_size = 128;
  /// Latent attention caches only `kv_latent` values and the key's positional part.
  std::uint32_t kv_latent = 512;
  std::uint32_t position_size = 64;
  std::uint32_t query_latent = 1536;

  [[nodiscard]] RATSIM_INLINE double weights(std::uint32_t hidden) const;
  /// For one token to attend to another. Latent attention decodes on the cached values themselves.
  [[nodiscard]] RATSIM_INLINE double pair_operations(bool decode) const;
  /// For one token in one layer, at 16 bits.
  [[nodiscard]] RATSIM_INLINE Bytes kv_bytes() const;
};

/// The shape of a language model. The defaults are DeepSeek-V3's.
struct Model {
  std::string name = "deepseek-v3";
  std::uint32_t hidden = 7168;
  std::uint32_t layers = 61;
  /// The first layers, which have no experts.
  std::uint32_t dense_layers = 3;
  /// Routed ones. A shared expert causes no traffic.
  std::uint32_t experts = 256;
  std::uint32_t top_k = 8;
  /// Of an expert, or of a dense model's MLP.
  std::uint32_t width = 2048;
  /// For one token in one layer, at 16 bits.
  Bytes kv_bytes = 1152_B;
  /// Tokens in a block of vLLM's KV cache.
  std::uint32_t block_tokens = 64;
  Attention attention{};
  /// Of a dense layer's MLP, and of a layer's shared experts together.
  std::uint32_t dense_width = 18432;
  std::uint32_t shared_width = 2048;
  std::uint32_t vocabulary = 129280;
  /// A matrix of one byte a weight is multiplied twice as fast.
  Bytes weight_size = 1_B;
  /// A token's experts are on at most `token_nodes` of this many equal groups.
  std::uint32_t expert_nodes = 8;
  std::uint32_t token_nodes = 4;
  /// A longer context is refused, as attention would then slide. Zero if it never does.
  std::uint32_t sliding_window = 0;
};

/// From each model's published configuration.
[[nodiscard]] RATSIM_INLINE std::vector<Model> all_models();

[[nodiscard]] RATSIM_INLINE Model model(std::string_view name);

namespace detail {

RATSIM_INLINE void read_model(OptionReader& options, const Recordings& files, Model& value);

}  // namespace detail
}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/model-inl.hpp"
#endif
