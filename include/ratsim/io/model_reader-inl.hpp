#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <istream>
#include <optional>
#include <string>

#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/io/model_reader.hpp"

namespace ratsim {
namespace detail {

/// Each family of models has its own names for the same sizes.
class ModelConfig {
 public:
  explicit ModelConfig(const Json& file)
      : file_(&file), text_(file.contains("text_config") ? &object_at(file, "text_config") : &file) {}

  [[nodiscard]] Model model(const std::string& name) const {
    refuse_other_layers();
    Model model{.name = name,
                .hidden = required("hidden_size"),
                .layers = required("num_hidden_layers"),
                .experts = find({"n_routed_experts", "num_local_experts", "num_experts"}).value_or(0),
                .attention = attention(),
                .vocabulary = required("vocab_size"),
                .weight_size = weight_size()};
    const bool dense = model.experts == 0;
    if (dense && find({"moe_intermediate_size", "num_experts_per_tok", "moe_num_experts"}) > 0U) {
      throw InputError(
          "describes experts, but counts them in none of n_routed_experts, num_local_experts and "
          "num_experts");
    }
    model.sliding_window =
        text_->value("use_sliding_window", Json(true)) == false ? 0 : find({"sliding_window"}).value_or(0);
    const std::optional<std::uint32_t> expert_width = dense ? std::nullopt : find({"moe_intermediate_size"});
    model.width = expert_width ? *expert_width : required("intermediate_size");
    model.dense_width = find({"intermediate_size"}).value_or(model.width);
    model.dense_layers =
        dense ? model.layers : std::min(model.layers, find({"first_k_dense_replace"}).value_or(0));
    model.top_k = dense ? 0 : required("num_experts_per_tok");
    const std::uint64_t shared = std::uint64_t{find({"n_shared_experts"}).value_or(0)} * model.width;
    model.shared_width =
        find({"shared_expert_intermediate_size"}).value_or(std::min<std::uint64_t>(shared, largest));
    model.expert_nodes = std::max(1U, find({"n_group"}).value_or(1));
    model.token_nodes = std::clamp(find({"topk_group"}).value_or(model.expert_nodes), 1U, model.expert_nodes);
    model.kv_bytes = model.attention.kv_bytes();
    model.block_tokens = model.attention.kv_latent > 0 ? 64 : 16;
    return model;
  }

 private:
  static constexpr std::uint32_t largest = 1U << 20U;

  [[nodiscard]] std::optional<std::uint32_t> find(std::initializer_list<const char*> keys) const {
    for (const char* key : keys) {
      if (text_->contains(key) && !(*text_)[key].is_null()) {
        return static_cast<std::uint32_t>(
            blaming(key, [&] { return parse_whole(text_of((*text_)[key]), largest); }));
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::uint32_t required(const char* key) const {
    if (!find({key})) {
      throw ConfigError(
          key,
          "is missing; the file must be the config.json of a decoder such as Llama, Mixtral or DeepSeek");
    }
    return checked_count(key, find({key}).value_or(0));
  }

  [[nodiscard]] Attention attention() const {
    const std::uint32_t heads = required("num_attention_heads");
    if (const std::uint32_t latent = find({"kv_lora_rank"}).value_or(0); latent > 0) {
      const std::uint32_t position = required("qk_rope_head_dim");
      return {heads,  1,        required("qk_nope_head_dim") + position, required("v_head_dim"),
              latent, position, find({"q_lora_rank"}).value_or(0)};
    }
    const std::uint32_t size =
        checked_count("head_dim", find({"head_dim"}).value_or(required("hidden_size") / heads));
    return {heads, checked_count("num_key_value_heads", find({"num_key_value_heads"}).value_or(heads)),
            size,  size,
            0,     0,
            0};
  }

  [[nodiscard]] Bytes weight_size() const {
    if (!file_->contains("quantization_config") || (*file_)["quantization_config"].is_null()) {
      return 2_B;
    }
    const std::string method =
        text_of(object_at(*file_, "quantization_config").value("quant_method", Json("")));
    if (method.find("fp8") == std::string::npos) {
      throw ConfigError(
          "quantization_config",
          fmt::format("the method {} is not modelled, only fp8; remove the key for weights of 16 bits",
                      quote(method)));
    }
    return 1_B;
  }

  /// These would be timed wrongly as layers that are all alike.
  void refuse_other_layers() const {
    for (const char* key : {"moe_layer_freq", "decoder_sparse_step", "interleave_moe_layer_step"}) {
      if (text_->contains(key) && !(*text_)[key].is_null() && (*text_)[key] != 1) {
        throw ConfigError(key, "must be 1; experts in only some of the later layers are not modelled");
      }
    }
    const Json kinds = text_->value("layer_types", Json::array());
    if (text_->contains("hybrid_override_pattern") || text_->contains("full_attention_interval") ||
        std::ranges::any_of(kinds, [](const Json& kind) { return kind != "full_attention"; })) {
      throw InputError("has layers with other than full attention, which are not modelled");
    }
  }

  const Json* file_;
  const Json* text_;
};

}  // namespace detail

RATSIM_INLINE Model read_model_config(std::istream& stream, const std::string& name) {
  const std::string text = detail::read_text(stream, name);
  return blaming(name, [&] {
    const Json file = detail::parse_json(text);
    if (!file.is_object()) {
      throw InputError("a model's configuration is a JSON object");
    }
    return detail::ModelConfig(file).model(name);
  });
}

}  // namespace ratsim
