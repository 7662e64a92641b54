#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/model.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {

RATSIM_INLINE double Attention::weights(std::uint32_t hidden) const {
  const double queries = 1.0 * heads * key_size;
  const double output = 1.0 * heads * value_size * hidden;
  if (kv_latent == 0) {
    return hidden * (queries + 1.0 * kv_heads * (key_size + value_size)) + output;
  }
  return (query_latent == 0 ? hidden * queries : query_latent * (hidden + queries)) +
         1.0 * hidden * (kv_latent + position_size) +
         1.0 * kv_latent * heads * (key_size - position_size + value_size) + output;
}

RATSIM_INLINE double Attention::pair_operations(bool decode) const {
  return 2.0 * heads * (decode && kv_latent > 0 ? 2 * kv_latent + position_size : key_size + value_size);
}

RATSIM_INLINE Bytes Attention::kv_bytes() const {
  return kv_latent > 0 ? 2_B * (kv_latent + position_size) : 2_B * kv_heads * (key_size + value_size);
}

RATSIM_INLINE std::vector<Model> all_models() {
  const auto grouped = [](std::uint32_t heads, std::uint32_t kv_heads) {
    return Attention{heads, kv_heads, 128, 128, 0, 0, 0};
  };
  std::vector<Model> models(1);
  models.push_back(
      {"mixtral-8x7b", 4096, 32, 0, 8, 2, 14336, 4096_B, 16, grouped(32, 8), 14336, 0, 32000, 2_B, 1, 1});
  models.push_back(
      {"qwen3-235b", 4096, 94, 0, 128, 8, 1536, 2048_B, 16, grouped(64, 4), 12288, 0, 151936, 2_B, 1, 1});
  models.push_back(
      {"llama-3-70b", 8192, 80, 80, 0, 0, 28672, 4096_B, 16, grouped(64, 8), 28672, 0, 128256, 2_B, 1, 1});
  return models;
}

RATSIM_INLINE Model model(std::string_view name) {
  std::vector<std::string> names;
  for (const Model& known : all_models()) {
    if (known.name == detail::lower_case(name)) {
      return known;
    }
    names.push_back(known.name);
  }
  throw InputError(fmt::format("{} is not one of {}", detail::quote(name), detail::join(names)));
}

namespace detail {

RATSIM_INLINE void read_model(OptionReader& options, const Recordings& files, Model& value) {
  std::vector<std::string> names;
  std::ranges::transform(all_models(), std::back_inserter(names), &Model::name);
  options.read({"model", "FILE", names,
                fmt::format("by name, or a Hugging Face config.json (default {})", value.name)},
               value, [&](std::string_view given) {
                 return given.find_first_of("./") == std::string_view::npos ? model(given)
                                                                            : files.model(std::string(given));
               });
}

}  // namespace detail
}  // namespace ratsim
