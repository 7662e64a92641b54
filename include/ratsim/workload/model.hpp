#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {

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
};

/// From each model's published configuration.
[[nodiscard]] RATSIM_INLINE std::vector<Model> all_models();

[[nodiscard]] RATSIM_INLINE Model model(std::string_view name);

namespace detail {

RATSIM_INLINE void read_model(OptionReader& options, Model& value);

}  // namespace detail
}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/model-inl.hpp"
#endif
